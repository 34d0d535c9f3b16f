"""Reads and writes the command's text, which is UTF-8 and never controls a terminal."""

import io
import re
import sys
from collections.abc import Iterable
from pathlib import Path

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def use_utf8() -> None:
    """Windows would give a pipe the encoding of its locale."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="strict", newline=None)
    for output in sys.stdout, sys.stderr:
        if isinstance(output, io.TextIOWrapper):
            output.reconfigure(encoding="utf-8", errors="backslashreplace")


def read_text(name: str) -> str:
    """Read a file, or standard input for "-"."""
    try:
        return sys.stdin.read() if name == "-" else Path(name).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{'standard input' if name == '-' else name}: {error}") from error


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def show(pieces: Iterable[str]) -> None:
    """Write text as it comes, and end its line whatever happens. A pipe gets it unchanged."""
    is_terminal = sys.stdout.isatty()
    try:
        for piece in pieces:
            print(printable(piece) if is_terminal else piece, end="", flush=True)
    finally:
        print(flush=True)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
