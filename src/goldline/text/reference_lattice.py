"""References that may be written in several ways, and the search for the wording closest to an output.

Alternatives in braces, as in sclite's trn format (``{ a / b c / @ }``), and spelling variants from a list
both become branches of one lattice. The path with the smallest edit distance to the output is scored.
"""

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

MAX_DEPTH = 50

# Outside braces a mark stands alone, so that Buckwalter's letters and {laugh} stay text. A brace
# joined to a word also opens a group if a slash and then a closing brace follow.
_OUTSIDE = re.compile(r"(?<!\S)(?:[{}@](?!\S)|\{(?=[^{}/]*+[/{][^}]*+\}))")
_INSIDE = re.compile(r"[{}/]|(?<![^\s{}/])@(?![^\s{}/])")

Phrase: TypeAlias = tuple[str, ...]


@frozen
class Alternatives:
    """One group in braces: a choice among wordings."""

    options: tuple["Wording", ...]


#: A parsed reference: runs of plain text, and choices between further wordings.
Wording: TypeAlias = tuple[str | Alternatives, ...]


def has_alternatives(text: str) -> bool:
    """Whether a reference holds markup for alternatives."""
    return ("{" in text or "}" in text or "@" in text) and _OUTSIDE.search(text) is not None


def parse(text: str) -> Wording:
    """Parse the alternatives in a reference. Unbalanced braces are refused."""
    groups: list[list[list[str | Alternatives]]] = [[[]]]
    done = 0
    while found := (_INSIDE if len(groups) > 1 else _OUTSIDE).search(text, done):
        if plain := text[done : found.start()].strip():
            groups[-1][-1].append(plain)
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
    return " ".join(_first_options(parse(text))) if has_alternatives(text) else text


def _first_options(wording: Wording) -> Iterator[str]:
    for part in wording:
        yield from (part,) if isinstance(part, str) else _first_options(part.options[0])


def rewritten(text: str, change: Callable[[list[str]], Sequence[str]]) -> str:
    """Apply ``change``, such as a normalizer, to a reference's text, and keep its markup."""

    def write(wording: Wording) -> str:
        return " ".join(
            change([part])[0] if isinstance(part, str) else f"{{ {' / '.join(map(write, part.options))} }}"
            for part in wording
        )

    return write(parse(text))


def _malformed(cause: str) -> InputError:
    return InputError(cause, "Write alternatives as { one / another / @ }, where @ is no word.")


class Spellings:
    """A list of spelling variants. Two spellings are interchangeable only if they share a line."""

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
        """Each variant of a run of words: the run's start, its stop, and the variant's text."""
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


class _Lattice:
    """All wordings of one reference, as edges (source node, target node, prepared text).

    Edges are sorted by target node, and the original wording comes before its variants.
    """

    def __init__(self, wording: Wording, units: ErrorUnits, spellings: Spellings) -> None:
        self._units, self._spellings = units, spellings
        self.edges: list[tuple[int, int, str]] = []
        self._add(0, wording)

    def _add(self, node: int, wording: Wording) -> int:
        for part in wording:
            if isinstance(part, str):
                node = self._add_text(node, self._units.pieces(part))
            else:
                ends = [self._add(node, option) for option in part.options]
                node = self._add_node([(end, "") for end in ends])
        return node

    def _add_text(self, node: int, pieces: list[str]) -> int:
        ending: dict[int, list[tuple[int, str]]] = {}
        cuts = {0, len(pieces)}
        for start, stop, text in self._spellings.matches(pieces):
            ending.setdefault(stop, []).append((start, text))
            cuts |= {start, stop}
        nodes = {0: node}
        for before, cut in pairwise(sorted(cuts)):
            incoming = [(before, "".join(pieces[before:cut])), *ending.get(cut, ())]
            nodes[cut] = self._add_node([(nodes[start], text) for start, text in incoming])
        return nodes[len(pieces)]

    def _add_node(self, incoming: Sequence[tuple[int, str]]) -> int:
        node = self.edges[-1][1] + 1 if self.edges else 1
        self.edges += [(source, node, text) for source, text in incoming]
        return node


@frozen
class ReferenceChooser:
    """Chooses the wording of each reference that is closest to an output.

    ``alternatives`` says whether braces in a reference are markup.
    """

    units: ErrorUnits
    alternatives: bool
    spellings: Spellings

    def closest(self, references: Sequence[str], outputs: Sequence[Sequence[str]]) -> dict[int, list[str]]:
        """For each raw reference that leaves a choice, its best prepared wording for each output."""

        def choose(item: int) -> list[str] | None:
            text = references[item]
            marked = self.alternatives and has_alternatives(text)
            try:
                edges = _Lattice(parse(text) if marked else (text,), self.units, self.spellings).edges
            except InputError as error:
                raise InputError(error.cause, error.cure, file=f"gold[{item}]") from None
            if len(edges) > 1:
                return self._search(edges, [texts[item] for texts in outputs], item)
            return ["".join(edge[2] for edge in edges).strip()] * len(outputs) if marked else None

        items = [at for at, text in enumerate(references) if self.spellings or has_alternatives(text)]
        chosen = thread_map(choose, items, "Choosing among spellings")
        return {item: texts for item, texts in zip(items, chosen, strict=True) if texts is not None}

    def _search(self, edges: Sequence[tuple[int, int, str]], outputs: Sequence[str], item: int) -> list[str]:
        codes: dict[str, int] = {}
        unit_codes: list[int] = []
        table = []
        for source, target, text in edges:
            start = len(unit_codes)
            unit_codes += [codes.setdefault(unit, len(codes) + 1) for unit in self.units.split(text)]
            table.append((source, target, start, len(unit_codes)))
        graph, units = np.array(table, dtype=np.int32), np.array(unit_codes, dtype=np.uint32)

        may_be_empty = not self.units.spaced and _may_be_empty(edges)

        def closest(output: str) -> str:
            # Every word of the graph has a space before it, so the output's first needs one too.
            output_units = np.array(
                [codes.get(unit, 0) for unit in self.units.split(f" {output}")], dtype=np.uint32
            )
            check_length(
                max(len(units), len(output_units)), item, "words" if self.units.spaced else "characters"
            )
            text = "".join(edges[at][2] for at in closest_path(graph, units, output_units)).strip()
            # That space costs an edit against no words at all, so this wording is compared apart.
            return "" if may_be_empty and self._empty_is_closer(text, output) else text

        return list(map(closest, outputs))

    def _empty_is_closer(self, wording: str, output: str) -> bool:
        from rapidfuzz.distance import Levenshtein

        output_units = self.units.split(output)
        return Levenshtein.distance(self.units.split(wording), output_units) > len(output_units)


def _may_be_empty(edges: Sequence[tuple[int, int, str]]) -> bool:
    reached = {0}
    for source, target, text in edges:
        if source in reached and not text:
            reached.add(target)
    return edges[-1][1] in reached
