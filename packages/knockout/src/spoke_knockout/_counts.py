"""Word counts: made from text, merged, filtered, and kept in files."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import regex

from ._files import InputError, PathLike, at_line, numbered_lines, unquoted, write_lines

_HEADER = "# spoke-knockout word counts, version "
_VERSION = "1"
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:['’-]\p{L}[\p{L}\p{M}]*)*")
_COUNT = re.compile("[0-9]{1,20}")


def count_words(texts: Iterable[str | Mapping[str, object]], field: str = "text") -> Counter[str]:
    """Count the words of texts, or of the `field` of rows such as a `datasets` stream yields.

    A word is a run of letters, with any hyphens and apostrophes between them.
    """
    if isinstance(texts, str):
        raise TypeError("texts must be an iterable of texts, not one str")
    counts = Counter[str]()
    for number, item in enumerate(texts, 1):
        text = item.get(field) if isinstance(item, Mapping) else item
        if not isinstance(text, str):
            raise ValueError(f"item {number} is no text, and has none under {field!r}")
        counts.update(_WORD.findall(text))
    return counts


def count_files(*paths: PathLike) -> Counter[str]:
    """Count the words of UTF-8 files. A folder stands for the .txt files below it."""
    return count_words(line for path in text_files(paths) for _, line in numbered_lines(path))


def filter_counts(
    counts: Mapping[str, int], *, min_count: int = 1, top: int | None = None
) -> Counter[str]:
    """Keep the words that occur `min_count` times, and of those the `top` most frequent."""
    if top is not None and top < 0:
        raise ValueError(f"top must not be negative, and is {top}")
    return Counter({word: count for word, count in _ranked(counts)[:top] if count >= min_count})


def read_counts(*paths: PathLike) -> Counter[str]:
    """Read and add up files that have a word and its count on each line."""
    counts = Counter[str]()
    for path in paths:
        for number, line in numbered_lines(path):
            with at_line(path, number):
                if row := _parse(unquoted(line).strip()):
                    counts[row[0]] += row[1]
    return counts


def write_counts(counts: Mapping[str, int], path: PathLike) -> None:
    """Write a file for `read_counts`, the most frequent word first."""
    lines = [_HEADER + _VERSION]
    for word, count in _ranked(counts):
        is_word = word and word == word.strip() and not re.search("[\0\t\r\n]", word)
        if not (is_word and _COUNT.fullmatch(str(count))):
            raise ValueError(f"a count file cannot hold {word!r:.60} with the count {count!r}")
        lines.append(f"{word}\t{count}")
    write_lines(path, lines)


def _parse(line: str) -> tuple[str, int] | None:
    if line.lower().startswith(_HEADER):
        if (version := line[len(_HEADER) :]) != _VERSION:
            raise ValueError(f"it has version {version:.20}, and this library reads {_VERSION}")
        return None
    *words, count = line.rsplit(maxsplit=1)
    if not words or "\t" in words[0] or not _COUNT.fullmatch(count):
        raise ValueError(f"expected a word and a whole number, not {line!r:.60}")
    return words[0], int(count)


def _ranked(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda row: (-row[1], row[0]))


def text_files(paths: Iterable[PathLike]) -> Iterator[PathLike]:
    for path in paths:
        if not Path(path).is_dir():
            yield path
        elif found := sorted(filter(Path.is_file, Path(path).rglob("*.[tT][xX][tT]"))):
            yield from found
        else:
            raise InputError(f"{os.fspath(path)}: the folder has no .txt file")
