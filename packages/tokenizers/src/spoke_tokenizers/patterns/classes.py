"""Sets of characters, and those that a pattern can name."""

import bisect
import functools
import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

END = sys.maxunicode + 1


@dataclass(frozen=True)
class Chars:
    """`bounds` rise: the first member of each range, and the code point after its last."""

    bounds: tuple[int, ...] = ()

    @classmethod
    def of(cls, text: Iterable[str]) -> "Chars":
        return cls.of_ranges((ord(each), ord(each) + 1) for each in text)

    @classmethod
    def of_ranges(cls, ranges: Iterable[tuple[int, int]]) -> "Chars":
        bounds: list[int] = []
        for start, stop in sorted(ranges):
            if bounds and start <= bounds[-1]:
                bounds[-1] = max(bounds[-1], stop)
            else:
                bounds += start, stop
        return cls(tuple(bounds))

    @classmethod
    def union(cls, sets: Iterable["Chars"]) -> "Chars":
        return cls.of_ranges(itertools.chain.from_iterable(each.ranges() for each in sets))

    def ranges(self) -> Iterator[tuple[int, int]]:
        return zip(self.bounds[::2], self.bounds[1::2], strict=True)

    def __contains__(self, character: str) -> bool:
        return bisect.bisect(self.bounds, ord(character)) % 2 == 1

    def __invert__(self) -> "Chars":
        return Chars(tuple(sorted({0, END}.symmetric_difference(self.bounds))))

    def __or__(self, other: "Chars") -> "Chars":
        return Chars.union([self, other])

    def __and__(self, other: "Chars") -> "Chars":
        return ~(~self | ~other)


ANY = ~Chars()


def named(name: str) -> Chars:
    """Return a category, a script, a block or a property. Case, spaces, - and _ do not count."""
    plain = re.sub("^(gc|generalcategory|sc|script)=", "", re.sub("[ _-]", "", name).lower())
    if plain not in _lines() or plain == "=fold":
        raise ValueError(f"{name!r:.60} is no property of characters")
    return _class(plain)


@functools.cache
def folds() -> dict[str, str]:
    """What each character becomes when case is ignored, if not itself. It can be several."""
    entries = ([chr(int(code, 16)) for code in each.split(",")] for each in _entries("=fold"))
    return {character: "".join(folded) for character, *folded in entries}


@functools.cache
def folded_from() -> dict[str, str]:
    """All the single characters that fold to a text, the text itself among them."""
    sources: dict[str, str] = defaultdict(str)
    for character, folded in folds().items():
        sources[folded] += character
    return {text: each + text * (len(text) == 1) for text, each in sources.items()}


def in_any_case(chars: Chars) -> Chars:
    alike = (each for each in folded_from().values() if any(map(chars.__contains__, each)))
    return chars | Chars.of("".join(alike))


@functools.cache
def _class(name: str) -> Chars:
    return Chars(tuple(itertools.accumulate(map(int, _entries(name)))))


def _entries(name: str) -> list[str]:
    return _lines()[name].split()


@functools.cache
def _lines() -> dict[str, str]:
    _, *lines = Path(__file__).with_suffix(".txt").read_text(encoding="ascii").splitlines()
    halves = (line.split(":") for line in lines)
    return {name: numbers for names, numbers in halves for name in names.split()}
