"""Renders views for a terminal: in colour, or with each piece in angle brackets."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ._graphemes import graphemes, has_right_to_left, visible, width
from ._view import Run, Token, View

# Each sets the ink with the ground, so it reads on a light terminal and on a dark one.
_SHADES = "38;5;16;48;5;153", "38;5;16;48;5;223", "38;5;16;48;5;157"
_UNKNOWN = "38;5;231;48;5;160"
_BOLD, _FAINT = "1", "2"
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_DIVIDER = " │ "
_NARROWEST = 8


class _Span(NamedTuple):
    text: str
    style: str = ""


def render(views: Sequence[View], columns: int, colored: bool) -> str:
    """Return a column for each view, with their lines level. A lone view is not wrapped."""
    room = max((columns - len(_DIVIDER) * (len(views) - 1)) // len(views), _NARROWEST)
    rows = []
    for lines in zip(*(_lines(view, colored) for view in views), strict=True):
        wrapped = [_wrapped(line, room) if views[1:] else [line] for line in lines]
        for cells in itertools.zip_longest(*wrapped, fillvalue=list[_Span]()):
            rows.append(_row(cells, room, colored))
    return "".join(f"{row}\n" for row in rows)


def _lines(view: View, colored: bool) -> list[list[_Span]]:
    lines = [[span for run in line for span in _spans(run, colored)] for line in view.lines]
    lines[0][:0] = map(_special, view.before)
    lines[-1] += map(_special, view.after)
    heading = re.findall(r"\S+ *", f"{view.name}: {view.summary}")
    return [[_Span(word, _BOLD) for word in heading], *lines]


def _special(token: Token) -> _Span:
    return _Span(visible(token.text), _BOLD)


def _spans(run: Run, colored: bool) -> Iterator[_Span]:
    piece, count = run.piece, len(run.piece.tokens)
    style = _UNKNOWN if piece.is_unknown else _SHADES[piece.shade] if count else _FAINT
    start, end = ("", "") if colored or not count else ("⟨", "⟩")
    end += str(count).translate(_SUPERSCRIPTS) if count > 1 else ""
    end += "?" if piece.is_unknown and not colored else ""
    if run.opened_labels:
        yield _Span("«" * len(run.opened_labels), _BOLD)
    yield _Span(start * run.opens_piece + visible(run.text) + end * run.closes_piece, style)
    for label in run.closed_labels:
        yield _Span(f":{visible(label)}»", _BOLD)


def _wrapped(line: Iterable[_Span], room: int) -> list[list[_Span]]:
    rows: list[list[_Span]] = [[]]
    used = 0
    for span in line:
        for text in [span.text] if width(span.text) <= room else graphemes(span.text):
            if used and used + width(text) > room:
                rows.append([])
                used = 0
            rows[-1].append(_Span(text, span.style))
            used += width(text)
    return rows


def _row(cells: Sequence[list[_Span]], room: int, colored: bool) -> str:
    shown = []
    for index, cell in enumerate(cells, 1):
        text = "".join(f"\x1b[{style}m{part}\x1b[0m" if colored else part for part, style in cell)
        if cells[1:] and has_right_to_left(text):
            # A terminal that reorders text would otherwise swap the columns.
            text = f"\N{FIRST STRONG ISOLATE}{text}\N{POP DIRECTIONAL ISOLATE}"
        padding = room - sum(width(span.text) for span in cell) if index < len(cells) else 0
        shown.append(text + " " * padding)
    return _DIVIDER.join(shown)
