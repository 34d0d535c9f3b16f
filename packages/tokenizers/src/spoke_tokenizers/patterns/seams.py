"""Proves from a table what a pattern does at a place in a text, whatever stands around it."""

from .classes import Chars
from .table import DEAD, Table


def ignores(table: Table, chars: Chars) -> bool:
    """Whether no match holds one of the characters, or tells it from an end of the text."""
    return _is_context_free(table) and _stops(table, set(range(len(table.targets))), chars)


def starts_match(table: Table, before: Chars, first: Chars, second: Chars | None = None) -> bool:
    """Whether a match always starts at `first`, between `before` and `second`.

    The matches on either side are then also those of that side alone.
    """
    reached = {cells[each] for each in table.classes_in(before) for cells in table.targets}
    if not (_is_context_free(table) and _stops(table, reached, first)):
        return False
    unmatched = {table.targets[table.starts[0]][each] for each in table.classes_in(first)}
    if second is not None:
        unmatched = {
            table.targets[state][each]
            for state in unmatched
            for each in table.classes_in(second)
            if not table.matches[state][each]
        }
    return all(all(table.matches[state]) for state in unmatched)


def _is_context_free(table: Table) -> bool:
    """It never looks behind, and no match is empty."""
    return len(set(table.starts)) == 1 and not any(table.matches[table.starts[0]])


def _stops(table: Table, states: set[int], chars: Chars) -> bool:
    return all(
        table.targets[state][each] == DEAD
        and table.matches[state][each] == table.matches[state][table.edge]
        for each in table.classes_in(chars)
        for state in states
    )
