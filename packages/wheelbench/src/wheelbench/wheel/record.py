"""The RECORD format: rows of path, digest and size."""

import binascii
import codecs
import csv
import hashlib
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from wheelbench.wheel import limits
from wheelbench.wheel.faults import UnreadableError

# The SHAKE functions have no length of their own, so RECORD cannot name them.
ALGORITHMS = frozenset(name for name in hashlib.algorithms_guaranteed if "shake" not in name)
_MOST_PROBLEMS = 1000
_URL_SAFE = bytes.maketrans(b"+/", b"-_")


class Row(NamedTuple):
    """One file. `digest` is as written, such as "sha256=47DE...", or empty."""

    path: str
    digest: str
    size: int | None

    @property
    def algorithm(self) -> str:
        """The name before the digest's equals sign."""
        return self.digest.partition("=")[0]


@dataclass(frozen=True)
class Record:
    """The rows in their order, and a sentence for each line that is no row.

    Paths have forward slashes. `backslashed` lists those that were written otherwise.
    """

    rows: tuple[Row, ...]
    problems: tuple[str, ...] = ()
    backslashed: tuple[str, ...] = ()
    # Neither changes what it lists, but installers trip over them.
    first_empty_line: int | None = field(default=None, compare=False)
    has_byte_order_mark: bool = field(default=False, compare=False)

    @cached_property
    def by_path(self) -> Mapping[str, Row]:
        """The last row of each path."""
        return {row.path: row for row in self.rows}

    @property
    def own_path(self) -> str | None:
        """Where this RECORD says that it lies. Vendored projects' RECORDs lie deeper."""
        paths = (row.path for row in self.rows if row.path.count("/") == 1)
        return next((path for path in paths if path.endswith(".dist-info/RECORD")), None)


def format_digest(algorithm: str, raw: bytes) -> str:
    """Spell a digest as RECORD does."""
    text = binascii.b2a_base64(raw).translate(_URL_SAFE, b"=\n").decode()
    return f"{algorithm}={text}"


def parse_record(data: bytes) -> Record:
    """Parse RECORD. Line ends, a byte order mark and blank lines do not change the rows."""
    rows: list[Row] = []
    problems: list[str] = []
    backslashed = []
    first_empty_line = None
    for line, fields in _lines(data, problems):
        if not fields:
            first_empty_line = first_empty_line or line
        if not (fields and fields[0].strip()) and not any(map(str.strip, fields)):
            continue
        if len(rows) >= limits.ENTRIES or len(problems) >= _MOST_PROBLEMS:
            problems.append(f"line {line} is past the limit on rows, and reading stopped there")
            break
        problem = _problem(fields)
        if problem:
            problems.append(f"line {line} {problem}")
            continue
        path, digest, size = fields
        if "\\" in path:
            path = path.replace("\\", "/")
            backslashed.append(path)
        rows.append(Row(path, digest, int(size) if size else None))
    has_mark = data.startswith(codecs.BOM_UTF8)
    return Record(tuple(rows), tuple(problems), tuple(backslashed), first_empty_line, has_mark)


def read_record(path: Path, *, lenient: bool = False) -> Record:
    """Read a RECORD file. A line that is no row is an error, unless `lenient`."""
    try:
        if path.stat().st_size > limits.RECORD_BYTES:
            cause = f"it is over the limit of {limits.RECORD_BYTES:,} bytes for a RECORD"
            raise UnreadableError(path, cause, "limit")
        record = parse_record(path.read_bytes())
    except OSError as error:
        raise UnreadableError(path, error.strerror or str(error)) from error
    if record.problems and not (lenient and record.rows):
        raise UnreadableError(path, f"it is not a valid RECORD: {record.problems[0]}")
    if not record.rows:
        raise UnreadableError(path, "it is not a valid RECORD: it has no rows")
    return record


def _lines(data: bytes, problems: list[str]) -> Iterator[tuple[int, list[str]]]:
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")
    reader = csv.reader(text, strict=True)
    while len(problems) < _MOST_PROBLEMS:
        try:
            for fields in reader:
                yield reader.line_num, fields
            return
        except csv.Error as error:
            problems.append(f"line {reader.line_num} is wrongly quoted: {error}")
        except UnicodeDecodeError:
            problems.append("the text is not UTF-8")
            return


def _problem(fields: list[str]) -> str:
    if len(fields) != 3:
        return f"has {len(fields)} comma-separated fields, not 3: {','.join(fields)[:120]!r}"
    path, _, size = fields
    if not path:
        return "has no path"
    if size and not (size.isascii() and size.isdigit() and len(size) <= 20):
        return f"gives {path[:120]!r} the size {size[:40]!r}, which is no count of bytes"
    return ""
