"""Makes a text with surrogates valid, as tiktoken does."""

import bisect
import re

_PAIR = re.compile(r"[\ud800-\udbff][\udc00-\udfff]")


def replaced(text: str) -> str:
    """Join each pair into its character, and make any other U+FFFD. The core refuses a non-str."""
    if not isinstance(text, str):
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def original_offsets(text: str, offsets: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Turn offsets in `replaced(text)`, where a pair is one character, into those in `text`."""
    pairs = [found.start() - count for count, found in enumerate(_PAIR.finditer(text))]
    if not pairs:
        return offsets
    return [
        (start + bisect.bisect_left(pairs, start), end + bisect.bisect_left(pairs, end))
        for start, end in offsets
    ]
