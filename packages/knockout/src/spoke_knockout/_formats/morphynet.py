"""MorphyNet: inflections in four columns, and steps of derivation in six."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .._entry import Entry


class Row(NamedTuple):
    word: str
    morphemes: list[str]
    # Which of them is a word that another row may take further apart.
    base: int


def parse(fields: Sequence[str]) -> Row | None:
    if len(fields) == 4:
        _, word, _, segments = fields
        if segments == "-":
            return None
        row = Row(word, [part for part in map(str.strip, segments.split("|")) if part], 0)
    elif len(fields) == 6:
        base, word, _, _, affix, side = fields
        affix, side = affix.strip("-"), side.lower()
        if side not in ("prefix", "suffix"):
            raise ValueError(f"the last column must be prefix or suffix, not {side!r:.40}")
        row = Row(word, [affix, base], 1) if side == "prefix" else Row(word, [base, affix], 0)
    else:
        raise ValueError(f"expected 4 or 6 columns with tabs between, not {len(fields)}")
    if not (row.word and row.morphemes and all(row.morphemes)):
        raise ValueError("the word or a morpheme is missing")
    return row


def entries(rows: Sequence[Row]) -> Iterator[Entry]:
    first_rows = {row.word: row for row in reversed(rows)}
    return (Entry.of(row.word, _expanded(row, first_rows)) for row in rows)


def _expanded(row: Row, rows: Mapping[str, Row]) -> list[str]:
    morphemes, place, seen = list(row.morphemes), row.base, {row.word}
    # Two words can each be listed as derived from the other.
    while (base := morphemes[place]) in rows and base not in seen:
        seen.add(base)
        morphemes[place : place + 1] = rows[base].morphemes
        place += rows[base].base
    return morphemes
