"""Respells tiktoken's patterns in Oniguruma's syntax."""

import re

# An escape, a POSIX class, a bracket, an operator of sets, a group's flags, an interval with a plus
# or a question mark, or any other character.
_PART = re.compile(
    r"\\[xupP]\{[^}]*\}|\\.|\[:\^?[a-z]+:\]|\[\^?\]?|--|~~|\(\?[imsx-]+[:)]|\{\d*,?\d*\}\+|\{\d+\}\?|.",
    re.DOTALL,
)
# Outside of brackets, Oniguruma's \w has a few characters more.
_FROM_TIKTOKEN = {"^": r"\A", "$": r"\z", r"\w": r"[\w]", r"\W": r"[^\w]"}
_OTHER_IN_CLASS = re.compile(r"\[:.*:\]|--|~~")
_FLAGS = re.compile(r"\(\?([imsx-]+)([:)])")


def from_tiktoken(pattern: str) -> str:
    """Respell a pattern of tiktoken's. Its anchors are the text's, and `{1,3}+` is possessive."""
    parts: list[str] = []
    for part, is_in_class in _parts(pattern):
        if _OTHER_IN_CLASS.fullmatch(part) if is_in_class else _has_other_flags(part, bool(parts)):
            raise ValueError(f"{pattern!r:.200}: tiktoken's {part} is not supported in this place")
        if part.startswith("\\u{"):
            parts.append(part.replace("u", "x", 1))
        elif is_in_class:
            parts.append(part)
        elif part.endswith("}+"):
            start = _atom_start(parts)
            parts[start:] = ["(?>", *parts[start:], part[:-1], ")"]
        else:
            parts.append(part[:-1] if part.endswith("}?") else _FROM_TIKTOKEN.get(part, part))
    return "".join(parts)


def _has_other_flags(part: str, is_inside: bool) -> bool:
    """In Oniguruma, `m` is about the dot, and flags on their own start a group."""
    found = _FLAGS.fullmatch(part)
    return found is not None and ("m" in found[1] or (found[2] == ")" and is_inside))


def _parts(pattern: str) -> list[tuple[str, bool]]:
    parts, depth = [], 0
    for part in _PART.findall(pattern):
        parts.append((part, depth > 0))
        depth += (part.startswith("[") and not part.endswith(":]")) - (part == "]" and depth > 0)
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
