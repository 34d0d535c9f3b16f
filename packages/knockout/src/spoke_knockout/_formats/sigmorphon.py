"""SIGMORPHON 2022: a word, its morphemes joined by ` @@`, and optionally three flags."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._entry import Entry


class Row(NamedTuple):
    word: str
    morphemes: list[str]
    is_compound: bool


def parse(fields: Sequence[str]) -> Row:
    if len(fields) not in (2, 3):
        raise ValueError("expected a word, its morphemes and optional flags, with tabs between")
    word, segments, flags = (*fields, "0")[:3]
    # A spreadsheet drops their leading zeros.
    if not re.fullmatch("[01]{1,3}", flags):
        raise ValueError(f"the flags must be three of 0 and 1, not {flags!r:.40}")
    morphemes = [part for part in map(str.strip, segments.split("@@")) if part]
    if not (word and morphemes):
        raise ValueError("the word or its morphemes are missing")
    return Row(word, morphemes, flags.endswith("1"))


def entries(rows: Sequence[Row]) -> Iterator[Entry]:
    """The format flags a compound, but does not say which of its morphemes are words."""
    affix_votes = Counter[str]()
    for row in rows:
        if not row.is_compound:
            stem = max(row.morphemes, key=len)
            for morpheme in row.morphemes:
                affix_votes[morpheme.lower()] += -1 if morpheme == stem else 1
    for word, morphemes, is_compound in rows:
        yield Entry.of(word, morphemes, _stems(morphemes, affix_votes)[1:] if is_compound else ())


def _stems(morphemes: Sequence[str], affix_votes: Counter[str]) -> list[int]:
    """Those that are mostly the longest morpheme of other words, and at least two."""
    votes = [affix_votes[morpheme.lower()] for morpheme in morphemes]
    likeliest = sorted(range(len(votes)), key=votes.__getitem__)[:2]
    return [index for index, vote in enumerate(votes) if vote <= 0 or index in likeliest]
