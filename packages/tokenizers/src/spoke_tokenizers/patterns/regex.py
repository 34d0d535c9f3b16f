"""A pattern as users hold it, and the choice of how it runs."""

import functools

from .backtracking import Backtracker
from .known import SCANNERS, SPACES
from .syntax import parse
from .table import Table, tabulate


class Regex:
    """A pattern for `Split`, `Replace` and `NormalizedString`. `^` and `$` match at each line."""

    def __init__(self, pattern: str) -> None:
        if not isinstance(pattern, str):
            raise TypeError(f"a pattern must be a str, not {type(pattern).__name__}")
        self.pattern = pattern
        if pattern not in SCANNERS and pattern != SPACES:
            compiled(pattern)

    def __repr__(self) -> str:
        return f"Regex({self.pattern!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Regex) and self.pattern == other.pattern

    def __hash__(self) -> int:
        return hash(self.pattern)


@functools.lru_cache(maxsize=64)
def compiled(pattern: str) -> Table | Backtracker:
    node = parse(pattern)
    try:
        return tabulate(node) or Backtracker(node)
    except ValueError as error:
        raise ValueError(f"{pattern!r:.200} is not a regular expression: {error}") from None
