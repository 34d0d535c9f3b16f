"""The patterns that the core has code for. Each in SCANNERS matches every character of a text."""

_ENDINGS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"


def _plain(digits: str) -> str:
    return rf"{_ENDINGS}|{_LEAD}?\p{{L}}+|\p{{N}}{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_SPACES}"


def _by_case(endings: str, digits: str) -> str:
    words = rf"{_LEAD}?{_UPPER}*{_LOWER}+{endings}|{_LEAD}?{_UPPER}+{_LOWER}*{endings}"
    return rf"{words}|\p{{N}}{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}"


SPACES = " {2,}"
GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
# As tiktoken writes them, with its anchors and possessive intervals respelled.
_R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++\z|\s+(?!\S)|\s"
_CL100K = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|(?>\p{N}{1,3})"
    r"| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++\z|\s*[\r\n]|\s+(?!\S)|\s"
)
_LLAMA3, _QWEN2 = _plain("{1,3}"), _plain("")
_O200K, _TEKKEN = _by_case(f"{_ENDINGS}?", "{1,3}"), _by_case("", "")

NAMED = {
    "gpt2": GPT2,
    "r50k_base": GPT2,
    "p50k_base": GPT2,
    "cl100k_base": _CL100K,
    "o200k_base": _O200K,
    "llama3": _LLAMA3,
    "llama4": _O200K,
    "qwen2": _QWEN2,
    "tekken": _TEKKEN,
}

# A scanner's name, then the `PatternOptions` of core/scan/patterns.hpp.
SCANNERS: dict[str, tuple[str, tuple[int, ...]]] = {
    GPT2: ("gpt2", ()),
    _R50K: ("gpt2", ()),
    _CL100K: ("cl100k", (3, False, True, True)),
    _LLAMA3: ("cl100k", (3, False, True, False)),
    _QWEN2: ("cl100k", (1, False, True, False)),
    _O200K: ("cl100k", (3, True, True, False)),
    _TEKKEN: ("cl100k", (1, True, False, False)),
}
