"""Respells tiktoken's patterns in Oniguruma's syntax."""

import re

# An escape, a bracket, a group's flags, an interval with a plus, or any other character.
_PART = re.compile(r"\\[xpP]\{[^}]*\}|\\.|\[\^?\]?|\(\?[imsx-]+[:)]|\{\d*,?\d*\}\+|.", re.DOTALL)
_FROM_TIKTOKEN = {"^": r"\A", "$": r"\z"}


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
