"""References that may be written in several ways, and the wording that is closest to an output."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from goldline.errors import InputError
from goldline.frozen import frozen
from goldline.kernels.lattice import closest_path
from goldline.text.alignment import check_length
from goldline.text.units import ErrorUnits
from goldline.threads import thread_map

# Alternatives in a reference, as sclite's trn format writes them: ``{ a / b c / @ }``.

MAX_DEPTH = 50

# Outside braces a mark stands alone, so that Buckwalter's letters and {laugh} stay text. A brace
# joined to a word also opens a group if a slash and then a closing brace follow.
_OUTSIDE = re.compile(r"(?<!\S)(?:[{}@](?!\S)|\{(?=[^{}/]*+[/{][^}]*+\}))")
_INSIDE = re.compile(r"[{}/]|(?<![^\s{}/])@(?![^\s{}/])")


@frozen
class Alternatives:
    options: tuple["Wording", ...]


#: Stretches of plain text, and choices between wordings.
Wording: TypeAlias = tuple[str | Alternatives, ...]


def is_marked(text: str) -> bool:
    return ("{" in text or "}" in text or "@" in text) and _OUTSIDE.search(text) is not None


def parse(text: str) -> Wording:
    """The structure of a reference. Unbalanced braces are refused."""
    groups: list[list[list[str | Alternatives]]] = [[[]]]
    done = 0
    while found := (_INSIDE if len(groups) > 1 else _OUTSIDE).search(text, done):
        if stretch := text[done : found.start()].strip():
            groups[-1][-1].append(stretch)
        done = found.end()
        if found[0] == "{":
            groups.append([[]])
        elif found[0] == "/":
            groups[-1].append([])
        elif found[0] == "}":
            if len(groups) == 1:
                raise _malformed("A closing brace has no opening one.")
            choice = Alternatives(tuple(map(tuple, groups.pop())))
            groups[-1][-1].append(choice)
        if len(groups) > MAX_DEPTH + 1:
            raise _malformed(f"Alternatives are nested more than {MAX_DEPTH} deep.")
    if len(groups) > 1:
        raise _malformed("An opening brace is never closed.")
    return (*groups[0][0], rest) if (rest := text[done:].strip()) else tuple(groups[0][0])


def first_wording(text: str) -> str:
    """The plain text that takes the first alternative of every choice."""
    return " ".join(_firsts(parse(text))) if is_marked(text) else text


def _firsts(wording: Wording) -> Iterator[str]:
    for part in wording:
        yield from (part,) if isinstance(part, str) else _firsts(part.options[0])


def rewritten(text: str, change: Callable[[list[str]], Sequence[str]]) -> str:
    """The reference with its words changed, as by a normalizer, and its alternatives kept."""

    def write(wording: Wording) -> str:
        return " ".join(
            change([part])[0] if isinstance(part, str) else f"{{ {' / '.join(map(write, part.options))} }}"
            for part in wording
        )

    return write(parse(text))


def _malformed(cause: str) -> InputError:
    return InputError(cause, "Write alternatives as { one / another / @ }, where @ is no word.")


# Of all the ways in which a reference may be written, the one closest to an output.
#
# Alternatives in braces and listed spelling variants both become branches of one graph.

Phrase: TypeAlias = tuple[str, ...]


class Spellings:
    """Which spellings may stand for which: those that share a line, and no others."""

    def __init__(self, lines: Iterable[Sequence[str]], units: ErrorUnits) -> None:
        self._lines: dict[Phrase, list[list[str]]] = {}
        self._sizes: dict[str, set[int]] = {}
        for line in lines:
            spellings = [pieces for spelling in line if (pieces := units.pieces(spelling))]
            texts = ["".join(pieces).lstrip() for pieces in spellings]
            for phrase in map(_phrase, spellings):
                self._lines.setdefault(phrase, []).append(texts)
                self._sizes.setdefault(phrase[0], set()).add(len(phrase))

    def __bool__(self) -> bool:
        return bool(self._lines)

    def matches(self, pieces: Sequence[str]) -> list[tuple[int, int, str]]:
        """(start, stop, text) for each other way to write a run of the pieces."""
        words = _phrase(pieces)
        found = set()
        for start, word in enumerate(words):
            for size in self._sizes.get(word, ()):
                if start + size > len(words):
                    continue
                space, written = pieces[start].removesuffix(word), "".join(pieces[start : start + size])
                for line in self._lines.get(words[start : start + size], ()):
                    found |= {(start, start + size, space + text) for text in line if space + text != written}
        return sorted(found)


def _phrase(pieces: Sequence[str]) -> Phrase:
    return tuple(map(str.lstrip, pieces))


class _Graph:
    """Edges carry prepared text. They are added in the order of their targets, originals first."""

    def __init__(self, wording: Wording, units: ErrorUnits, spellings: Spellings) -> None:
        self._units, self._spellings = units, spellings
        self.edges: list[tuple[int, int, str]] = []
        self._add(0, wording)

    def _add(self, node: int, wording: Wording) -> int:
        for part in wording:
            if isinstance(part, str):
                node = self._add_stretch(node, self._units.pieces(part))
            else:
                ends = [self._add(node, option) for option in part.options]
                node = self._add_node([(end, "") for end in ends])
        return node

    def _add_stretch(self, node: int, pieces: list[str]) -> int:
        ending: dict[int, list[tuple[int, str]]] = {}
        cuts = {0, len(pieces)}
        for start, stop, text in self._spellings.matches(pieces):
            ending.setdefault(stop, []).append((start, text))
            cuts |= {start, stop}
        nodes = {0: node}
        for before, cut in pairwise(sorted(cuts)):
            ways = [(before, "".join(pieces[before:cut])), *ending.get(cut, ())]
            nodes[cut] = self._add_node([(nodes[start], text) for start, text in ways])
        return nodes[len(pieces)]

    def _add_node(self, ways: Sequence[tuple[int, str]]) -> int:
        node = self.edges[-1][1] + 1 if self.edges else 1
        self.edges += [(source, node, text) for source, text in ways]
        return node


@frozen
class Wordings:
    """``alternatives`` says whether braces in a reference are markup."""

    units: ErrorUnits
    alternatives: bool
    spellings: Spellings

    def closest(self, references: Sequence[str], outputs: Sequence[Sequence[str]]) -> dict[int, list[str]]:
        """For each raw reference that leaves a choice, its best prepared wording for each output."""

        def choose(item: int) -> list[str] | None:
            text = references[item]
            marked = self.alternatives and is_marked(text)
            try:
                edges = _Graph(parse(text) if marked else (text,), self.units, self.spellings).edges
            except InputError as error:
                raise InputError(error.cause, error.cure, file=f"gold[{item}]") from None
            if len(edges) > 1:
                return self._search(edges, [texts[item] for texts in outputs], item)
            return ["".join(edge[2] for edge in edges).strip()] * len(outputs) if marked else None

        items = [at for at, text in enumerate(references) if self.spellings or is_marked(text)]
        chosen = thread_map(choose, items, "Choosing among spellings")
        return {item: texts for item, texts in zip(items, chosen, strict=True) if texts is not None}

    def _search(self, edges: Sequence[tuple[int, int, str]], outputs: Sequence[str], item: int) -> list[str]:
        codes: dict[str, int] = {}
        spelled: list[int] = []
        table = []
        for source, target, text in edges:
            start = len(spelled)
            spelled += [codes.setdefault(unit, len(codes) + 1) for unit in self.units.split(text)]
            table.append((source, target, start, len(spelled)))
        graph, units = np.array(table, dtype=np.int32), np.array(spelled, dtype=np.uint32)

        may_be_empty = not self.units.spaced and _may_be_empty(edges)

        def closest(output: str) -> str:
            # Every word of the graph has a space before it, so the output's first needs one too.
            said = np.array([codes.get(unit, 0) for unit in self.units.split(f" {output}")], dtype=np.uint32)
            check_length(max(len(units), len(said)), item, "words" if self.units.spaced else "characters")
            text = "".join(edges[at][2] for at in closest_path(graph, units, said)).strip()
            # That space costs an edit against no words at all, so this wording is compared apart.
            return "" if may_be_empty and self._worse_than_nothing(text, output) else text

        return list(map(closest, outputs))

    def _worse_than_nothing(self, wording: str, output: str) -> bool:
        from rapidfuzz.distance import Levenshtein

        said = self.units.split(output)
        return Levenshtein.distance(self.units.split(wording), said) > len(said)


def _may_be_empty(edges: Sequence[tuple[int, int, str]]) -> bool:
    reached = {0}
    for source, target, text in edges:
        if source in reached and not text:
            reached.add(target)
    return edges[-1][1] in reached
