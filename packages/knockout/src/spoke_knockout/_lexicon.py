"""Reads a lexicon of any format, and holds a part of it out."""

import hashlib
import os
from collections.abc import Iterable, Sequence

from ._entry import Entry, entries_of
from ._files import InputError, PathLike, at_line, numbered_lines, unquoted
from ._formats import celex, morphynet, sigmorphon

FORMATS = {"sigmorphon": sigmorphon, "morphynet": morphynet, "celex": celex}

# Aligning a word takes time and memory in the square of its length.
_LONGEST_LINE = 2000
_LINES_THAT_TELL = 50


def read_lexicon(path: PathLike, format: str | None = None) -> list[Entry]:
    """Read a "sigmorphon", "morphynet" or "celex" file. Its first lines tell which, by default.

    A word that is listed twice keeps its first analysis.
    """
    if format is not None and format not in FORMATS:
        raise ValueError(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
    lines = [(number, unquoted(line)) for number, line in numbered_lines(path)]
    reader = FORMATS[format or _format_of([line for _, line in lines[:_LINES_THAT_TELL]])]
    rows = []
    for number, line in lines:
        with at_line(path, number):
            if len(line) > _LONGEST_LINE:
                raise ValueError(f"it is longer than {_LONGEST_LINE} characters")
            if row := reader.parse(_fields(line)):
                rows.append(row)
    entries: dict[str, Entry] = {}
    for entry in reader.entries(rows):
        entries.setdefault(entry.word, entry)
    if not entries:
        raise InputError(f"{os.fspath(path)}: it has no analysed word")
    return list(entries.values())


def hold_out(
    lexicon: Iterable[Entry], share: float, seed: int = 0
) -> tuple[list[Entry], list[Entry]]:
    """Return the entries to learn from, and about `share` of them to score on.

    A word's side follows from the seed and the word alone, on any platform and in any order.
    """
    if not 0 <= share < 1:
        raise ValueError(f"the share to hold out must be at least 0 and below 1, not {share}")
    kept, held = list[Entry](), list[Entry]()
    for entry in entries_of(lexicon):
        draw = int.from_bytes(hashlib.sha256(f"{seed} {entry.word}".encode()).digest()[:8])
        (held if draw < share * 2**64 else kept).append(entry)
    return kept, held


def _fields(line: str) -> list[str]:
    return [field.strip() for field in line.rstrip().split("\t")]


def _format_of(lines: Sequence[str]) -> str:
    """Most lines decide, so that a bad first line is the one that gets reported."""
    if any(map(celex.has_label, lines)):
        return "celex"
    wide = sum(len(_fields(line)) > 3 for line in lines)
    return "morphynet" if wide > len(lines) / 2 else "sigmorphon"
