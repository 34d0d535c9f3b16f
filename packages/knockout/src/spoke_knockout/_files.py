"""Reads text files line by line, and writes them whole or not at all."""

import contextlib
import csv
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

PathLike = str | os.PathLike[str]

_UNDECODED = re.compile("[\0\udc80-\udcff]")
_ALL_QUOTED = re.compile(r'"[^\t]*"(\t"[^\t]*")+')


class InputError(ValueError):
    """A file cannot be used. The message names the file, the line and the cause."""


@contextlib.contextmanager
def at_line(path: PathLike, number: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"{os.fspath(path)}, line {number}: {error}") from None


def numbered_lines(path: PathLike) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank, without their ends."""
    # Strict decoding fails a block at a time, and so cannot name the line.
    with Path(path).open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(file, 1):
            if _UNDECODED.search(line):
                with at_line(path, number):
                    raise ValueError("it is not UTF-8 text; save the file as UTF-8")
            if not line.isspace():
                yield number, line.rstrip("\n")


def unquoted(line: str) -> str:
    """Spreadsheets can quote every field. Any other quotation mark belongs to its word."""
    if _ALL_QUOTED.fullmatch(line) and len(line) < csv.field_size_limit():
        return "\t".join(next(csv.reader([line], csv.excel_tab)))
    return line


def write_lines(path: PathLike, lines: Iterable[str]) -> None:
    target = Path(path).resolve()
    partial = target.parent / f".{target.name}.{os.urandom(4).hex()}"
    try:
        with partial.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(f"{line}\n" for line in lines)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        partial.unlink(missing_ok=True)
