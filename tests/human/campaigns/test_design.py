"""Who rates what: coverage, balance, overlap, order and the attention checks."""

import unicodedata
from collections import Counter
from itertools import combinations, pairwise
from random import Random

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from goldline.errors import InputError
from goldline.human.campaigns.design import CampaignDesign, assign, degrade
from goldline.human.campaigns.model import PROTOCOLS, Item, Output, direction_of, main_direction


def items_of(sizes):
    def outputs(at, size):
        return tuple(Output(" ".join(f"w{at}.{k}.{w}" for w in range(6)), (f"s{k}",)) for k in range(size))

    return [Item(str(at), f"source {at}", outputs(at, size)) for at, size in enumerate(sizes)]


def work_for(items, protocol="da", judges=3, seed=0, **options):
    return assign(
        items, CampaignDesign(protocol, [f"j{at}" for at in range(judges)], **options), Random(seed)
    )


def real(assignment):
    return [screen for screen in assignment.screens if screen.check is None]


campaigns = st.tuples(
    st.lists(st.integers(1, 4), min_size=1, max_size=45),
    st.sampled_from(list(PROTOCOLS)),
    st.integers(1, 7),
    st.integers(0, 100),
)


@given(campaigns)
def test_every_item_is_covered_whole_and_once_by_each_of_its_judges(drawn):
    sizes, protocol, judges, seed = drawn
    assume(protocol != "pairwise" or min(sizes) > 1)
    items = items_of(sizes)
    seen = set()
    for assignment in work_for(items, protocol, judges, seed):
        own = {screen.item for screen in assignment.screens}
        assert Counter((s.criterion, frozenset(s.outputs)) for s in real(assignment)) == Counter(
            (criterion, frozenset(shown))
            for item in own
            for criterion in PROTOCOLS[protocol]
            for shown in combinations(item.outputs, 2 if protocol == "pairwise" else 1)
        )
        seen |= own
    assert seen == set(items)


@given(campaigns)
def test_loads_differ_by_at_most_one_item(drawn):
    sizes, _, judges, seed = drawn
    loads = [len(real(assignment)) for assignment in work_for(items_of(sizes), "da", judges, seed)]
    assert max(loads) - min(loads) <= max(sizes)


@given(campaigns)
def test_no_fluency_question_follows_its_source(drawn):
    sizes, _, judges, seed = drawn
    for assignment in work_for(items_of(sizes), "fluency-adequacy", judges, seed):
        sources = set()
        for screen in assignment.screens:
            if screen.criterion == "adequacy":
                sources.add(screen.item)
            else:
                assert screen.item not in sources


@pytest.mark.parametrize(
    ("count", "judges", "wanted", "expected"),
    [
        (500, 4, None, {1: 400, 2: 100}),
        (50, 4, None, {1: 20, 2: 30}),
        (8, 2, None, {2: 8}),
        (20, 50, None, {25: 20}),
        (20, 1, None, {1: 20}),
        (20, 4, 2.5, {2: 10, 3: 10}),
    ],
)
def test_overlap(count, judges, wanted, expected):
    work = work_for(items_of([2] * count), judges=judges, judges_per_item=wanted)
    judges_of = Counter(item for assignment in work for item in {s.item for s in assignment.screens})
    assert Counter(judges_of.values()) == expected


def test_every_pair_of_judges_shares_items():
    own = [{screen.item for screen in a.screens} for a in work_for(items_of([2] * 300), judges=4)]
    assert all(first & second for first, second in combinations(own, 2))


def test_the_seed_alone_decides():
    items = items_of([3] * 20)
    assert work_for(items, seed=1) == work_for(items, seed=1) != work_for(items, seed=2)


def test_no_system_tends_to_come_first():
    items = items_of([2] * 600)
    [pairs], [singles] = work_for(items, "pairwise", judges=1), work_for(items, judges=1)
    met_first = {screen.item: screen for screen in reversed(real(singles))}
    for screens in (real(pairs), met_first.values()):
        # Four standard deviations of a fair coin are 49.
        assert abs(sum(screen.outputs[0].systems == ("s0",) for screen in screens) - 300) < 49


def test_an_items_outputs_are_seldom_neighbours():
    [assignment] = work_for(items_of([4] * 100), judges=1)
    assert sum(a.item is b.item for a, b in pairwise(assignment.screens)) <= 2


@pytest.mark.parametrize("protocol", ["da", "pairwise"])
def test_checks_have_their_originals_with_the_same_judge(protocol):
    [assignment] = work_for(items_of([3] * 100), protocol, judges=1)
    assert Counter(s.check for s in assignment.screens) == {None: 300, "degraded": 24, "repeat": 12}
    rated = {output for screen in real(assignment) for output in screen.outputs}
    for at, screen in enumerate(assignment.screens):
        if screen.check == "repeat":
            assert screen.outputs[::-1] in [earlier.outputs for earlier in assignment.screens[:at]]
        elif screen.check == "degraded":
            [copy] = [output for output in screen.outputs if output.original]
            assert copy.original in rated and copy.text != copy.original.text
            assert protocol == "da" or copy.original in screen.outputs


def test_checks_can_be_left_out():
    assert not any(s.check for a in work_for(items_of([2] * 20), checks=False) for s in a.screens)


def test_ties_fall_due_in_step_with_the_work():
    items = [
        Item(item.name, item.source, (item.outputs[0], Output("same", ("a", "b"))))
        for item in items_of([1] * 200)
    ]
    [assignment] = work_for(items, "pairwise", judges=1, checks=False)
    assert len(assignment.ties) == 200
    assert all(1 <= tie.after <= 200 for tie in assignment.ties)
    assert sum(tie.after <= 50 for tie in assignment.ties) == 50


@pytest.mark.parametrize(
    ("sizes", "options", "message"),
    [
        ([1] * 5, {"protocol": "pairwise"}, "nothing to compare"),
        ([2, 2], {"judges": 5, "judges_per_item": 1}, "3 judges would have nothing"),
        ([2], {"judges_per_item": 4}, "from 1 to 3"),
        ([2], {"judges_per_item": float("nan")}, "from 1 to 3"),
        ([1500], {"protocol": "pairwise", "judges": 1}, "1,124,250 screens"),
    ],
)
def test_impossible_designs_are_refused(sizes, options, message):
    with pytest.raises(InputError, match=message):
        work_for(items_of(sizes), **options)


def test_a_few_items_to_compare_among_many_identical_still_reach_every_judge():
    assert all(a.screens for a in work_for(items_of([2] * 3 + [1] * 200), "pairwise", judges=8))


def test_degrading_replaces_a_run_of_half_the_words():
    words = degrade("a b c d e f", "u v w x y z", Random(0)).split()
    changed = [at for at, word in enumerate(words) if word != "abcdef"[at]]
    assert len(words) == 6 and changed == list(range(changed[0], changed[0] + 3))


@pytest.mark.parametrize(
    ("text", "donor"),
    [("เด็กๆเดินไปโรงเรียน", "วันนี้ฝนตกหนักมาก"), ("विद्यालय गए", "बारिश होगी"), ("今天下雨了", "我们去学校")],
)
def test_short_and_unspaced_text_is_degraded_by_whole_clusters(text, donor):
    for seed in range(30):
        damaged = degrade(text, donor, Random(seed))
        assert damaged != text
        assert not any(unicodedata.category(word[0]).startswith("M") for word in damaged.split())


@pytest.mark.parametrize(("text", "donor"), [("", "a b"), ("yes", "a b"), ("a b c d", ""), ("a a a a", "a")])
def test_some_texts_cannot_be_degraded(text, donor):
    assert degrade(text, donor, Random(0)) is None


def test_direction_follows_the_language_and_not_the_first_letter():
    assert main_direction(["Google قالت يوم الثلاثاء", "123"]) == "rtl"
    assert direction_of("Microsoft Windows Server جديد", "rtl") == "rtl"
    assert direction_of("Left untranslated.", "rtl") == "ltr"
    assert direction_of("سلام means peace", "ltr") == "ltr"
    assert direction_of("2024!", "rtl") == "rtl"
