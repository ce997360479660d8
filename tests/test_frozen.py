import dataclasses

import pytest

from goldline.frozen import frozen


def made_by(decorator):
    @decorator
    class Pair:
        name: str
        secret: int = dataclasses.field(default=0, repr=False)
        note: str = dataclasses.field(default="", compare=False)

    return Pair


def test_it_behaves_as_a_frozen_dataclass():
    ours, theirs = made_by(frozen), made_by(dataclasses.dataclass(frozen=True))
    cases = [("a", 1, "x"), ("a", 1, "y"), ("a", 2, "x")]
    for first in cases:
        assert (repr(ours(*first)), hash(ours(*first))) == (repr(theirs(*first)), hash(theirs(*first)))
        assert [ours(*first) == ours(*case) for case in cases] == [
            theirs(*first) == theirs(*case) for case in cases
        ]
    assert ours("a") != theirs("a")
    with pytest.raises(dataclasses.FrozenInstanceError):
        ours("a").name = "b"
