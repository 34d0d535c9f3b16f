"""Regular expressions in Oniguruma's syntax, as `tokenizers` has them, run by the regex package."""

import functools
import re
from typing import TYPE_CHECKING

from ._patterns import SCANNERS

if TYPE_CHECKING:
    import regex

# An escape, a bracket, a group's flags, an interval with a plus, or any other character.
_PART = re.compile(r"\\[xpP]\{[^}]*\}|\\.|\[\^?\]?|\(\?[imsx-]+[:)]|\{\d*,?\d*\}\+|.", re.DOTALL)
_FROM_ONIGURUMA = {r"\z": r"\Z", r"\Z": r"(?=\n?\Z)", r"\h": r"[0-9A-Fa-f]", r"\H": r"[^0-9A-Fa-f]"}
_FROM_TIKTOKEN = {"^": r"\A", "$": r"\z"}
SPACES = " {2,}"


class Regex:
    """A pattern for `Split`, `Replace` and `NormalizedString`. `^` and `$` match at each line."""

    def __init__(self, pattern: str) -> None:
        if not isinstance(pattern, str):
            raise TypeError(f"a pattern must be a str, not {type(pattern).__name__}")
        self.pattern = pattern
        if pattern not in SCANNERS and pattern != SPACES:
            _compiled(pattern)

    def __repr__(self) -> str:
        return f"Regex({self.pattern!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Regex) and self.pattern == other.pattern

    def __hash__(self) -> int:
        return hash(self.pattern)


def find_bounds(pattern: str, text: str) -> list[int]:
    """Return the start and the end of each match. None is empty just where another has ended."""
    search, bounds, position = _compiled(pattern).search, list[int](), 0
    while position <= len(text) and (match := search(text, position)):
        start, end = match.span()
        if start < end or bounds[-1:] != [end]:
            bounds += start, end
        position = end + (start == end)
    return bounds


def from_tiktoken(pattern: str) -> str:
    """Respell a pattern of tiktoken's. Its anchors are the text's, and `{1,3}+` is possessive."""
    parts: list[str] = []
    for part, is_in_class in _parts(pattern):
        if not is_in_class and part.endswith("}+"):
            start = _atom_start(parts)
            parts[start:] = ["(?>", *parts[start:], part[:-1], ")"]
        else:
            parts.append(part if is_in_class else _FROM_TIKTOKEN.get(part, part))
    return "".join(parts)


def _parts(pattern: str) -> list[tuple[str, bool]]:
    parts, depth = [], 0
    for part in _PART.findall(pattern):
        parts.append((part, depth > 0))
        depth += part.startswith("[") - (part == "]" and depth > 0)
    return parts


def _atom_start(parts: list[str]) -> int:
    """Return where the last character, class or group starts."""
    if parts[-1:] not in (["]"], [")"]):
        return max(len(parts) - 1, 0)
    opener, closer = "[]" if parts[-1] == "]" else "()"
    depth = 0
    for index in reversed(range(len(parts))):
        depth += (parts[index] == closer) - parts[index].startswith(opener)
        if depth == 0:
            return index
    return 0


@functools.lru_cache(maxsize=256)
def _compiled(pattern: str) -> "regex.Pattern[str]":
    import regex

    parts: list[str] = []
    for part, is_in_class in _parts(pattern):
        if code := re.fullmatch(r"\\x\{([0-9A-Fa-f]{1,8})\}", part):
            parts.append(rf"\U{code[1]:0>8}")
        elif is_in_class:
            # Doubled, these would be set operations, of which Oniguruma has only &&.
            is_doubled = part in "|~-" and parts[-1] == part
            parts.append(f"\\{part}" if is_doubled else _FROM_ONIGURUMA.get(part, part))
        elif part.endswith("}+"):
            start = _atom_start(parts)
            parts[start:] = ["(?:", *parts[start:], part[:-1], ")+"]
        else:
            is_flags = part.startswith("(?")
            parts.append(part.replace("m", "s") if is_flags else _FROM_ONIGURUMA.get(part, part))
    try:
        return regex.compile("".join(parts), regex.VERSION1 | regex.MULTILINE)
    except regex.error as error:
        raise ValueError(f"{pattern!r:.200} is not a regular expression: {error}") from error
