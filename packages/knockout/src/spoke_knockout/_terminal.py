"""Prints text and tables, with no character that a terminal would obey."""

import sys
import unicodedata
from collections.abc import Sequence


def say(text: str, *, error: bool = False) -> None:
    stream = sys.stderr if error else sys.stdout
    encoded = _printable(text).encode(stream.encoding or "utf-8", "backslashreplace")
    print(encoded.decode(stream.encoding or "utf-8"), file=stream, flush=True)


def say_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Figures come first, and text last, where its width and direction disturb nothing."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    for *figures, text in headings, *rows:
        say("  ".join([*map(str.rjust, figures, widths), text]))


def _printable(text: str) -> str:
    unsafe = "Cc", "Cf", "Cs", "Zl", "Zp"
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in unsafe else c for c in text)
