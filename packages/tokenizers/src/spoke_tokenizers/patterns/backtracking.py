"""Runs a pattern that has no table on the regex package, with our own classes of characters."""

from collections.abc import Sequence

from .classes import Chars
from .tree import Choice, Group, Look, Node, Repeat, Series, Verbatim, unrolled_size

_RANGES_IN_A_ROW = 32
# The package keeps a copy of each range of a class for each repeat.
_MOST_RANGES = 150_000


class Backtracker:
    def __init__(self, node: Node) -> None:
        if unrolled_size(node, counts_ranges=True) > _MOST_RANGES:
            raise ValueError(f"it has no table, and more than {_MOST_RANGES} ranges of characters")
        # Few programs need it, and it takes as long to import as this whole package.
        import regex

        try:
            self._search = regex.compile(_spelled(node), regex.VERSION1).search
        except (regex.error, RecursionError) as error:
            raise ValueError(getattr(error, "msg", "it is nested too deeply")) from None

    def __call__(self, text: str) -> list[int]:
        """Return the start and end of each match. None is empty just where another has ended."""
        bounds, position = list[int](), 0
        while position <= len(text) and (match := self._search(text, position)):
            start, end = match.span()
            if start < end or bounds[-1:] != [end]:
                bounds += start, end
            position = end + (start == end)
        return bounds


def _spelled(node: Node) -> str:
    match node:
        case Chars():
            return _set(list(node.ranges())) if node.bounds else "(?!)"
        case Series(items):
            return "".join(f"(?:{_spelled(each)})" for each in items)
        case Choice(items):
            return "|".join(map(_spelled, items))
        case Repeat(body, least, most, is_lazy):
            return f"(?:{_spelled(body)}){{{least},{'' if most is None else most}}}{'?' * is_lazy}"
        case Look(body, is_behind, is_negated):
            return f"(?{'<' * is_behind}{'!' if is_negated else '='}{_spelled(body)})"
        case Group(opening, body):
            return f"{opening}{_spelled(body)})"
        case Verbatim(text):
            return text


def _set(ranges: Sequence[tuple[int, int]]) -> str:
    """The package tries a set's members in turn, so a large one is nested as a search tree."""
    if len(ranges) <= _RANGES_IN_A_ROW:
        return f"[{''.join(_range(*each) for each in ranges)}]"
    halves = ranges[: len(ranges) // 2], ranges[len(ranges) // 2 :]
    return f"[{''.join(f'[{_range(half[0][0], half[-1][1])}&&{_set(half)}]' for half in halves)}]"


def _range(start: int, stop: int) -> str:
    return rf"\U{start:08x}" + rf"-\U{stop - 1:08x}" * (stop - start > 1)
