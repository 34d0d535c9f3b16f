"""The one pass over a member: inflate it, hash it, and read its headers if it is a binary."""

import hashlib
import itertools
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import BinaryIO

from wheelbench.wheel.binary import Binary
from wheelbench.wheel.directory import ZipEntry
from wheelbench.wheel.facts import Member
from wheelbench.wheel.faults import DamageError, Fault
from wheelbench.wheel.formats import read_binary, recognise
from wheelbench.wheel.inflate import crc32, pieces
from wheelbench.wheel.local_header import locate_data
from wheelbench.wheel.record import ALGORITHMS, Record, format_digest
from wheelbench.wheel.window import Window

_DLL_WORDS = (b"add_dll_directory", b"DLL(", b"LoadLibrary", b"DllDirectory")
_PATH_WORDS = (b'"PATH"]', b"'PATH']")
_LARGEST_NAMESPACE_FILE = 4096


@dataclass
class Scanned:
    """What the scans of some members have found."""

    members: list[Member] = field(default_factory=list)
    binaries: list[Binary] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)


class _Sums:
    """Sums up the pieces that pass through it."""

    def __init__(self, entry: ZipEntry, algorithms: set[str], windows: bool) -> None:
        self.sha256 = hashlib.sha256()
        self.others = {name: hashlib.new(name, usedforsecurity=False) for name in algorithms}
        self.crc = self.text_crc = 0
        self.finds_dlls = self.sets_path = self.extends_path = False
        self._entry = entry
        self._seeks_dlls = windows and "/tests/" not in entry.name

    def watch(self, stream: Iterator[bytes]) -> Iterator[bytes]:
        is_python = self._entry.name.endswith((".py", ".pyi", ".pth"))
        for piece in stream:
            self.sha256.update(piece)
            for other in self.others.values():
                other.update(piece)
            before, self.crc = self.crc, crc32(piece, self.crc)
            if is_python:
                self._watch_source(piece, before)
            yield piece

    def _watch_source(self, piece: bytes, crc_before: int) -> None:
        if self.text_crc == crc_before and b"\r" not in piece:
            self.text_crc = self.crc
        else:
            self.text_crc = crc32(piece.replace(b"\r", b""), self.text_crc)
        if self._seeks_dlls and not self.finds_dlls:
            self.finds_dlls = any(word in piece for word in _DLL_WORDS)
            self.sets_path |= any(word in piece for word in _PATH_WORDS)
        if self._entry.size < _LARGEST_NAMESPACE_FILE and self._entry.name.endswith("/__init__.py"):
            self.extends_path = b"extend_path" in piece or b"declare_namespace" in piece


def scan(
    file: BinaryIO,
    entry: ZipEntry,
    records: Sequence[Record],
    scanned: Scanned,
    *,
    keep: bool = False,
    windows: bool = False,
) -> bytes | None:
    """Add one member's facts to `scanned`. With `keep`, return its bytes if they are readable."""
    rows = [record.by_path[entry.name] for record in records if entry.name in record.by_path]
    algorithms = {row.algorithm for row in rows if not row.digest.startswith("sha256=")}
    sums = _Sums(entry, algorithms & ALGORITHMS, windows)
    kept = None
    try:
        start = locate_data(file, entry, scanned.faults)
        stream = sums.watch(pieces(file, entry, start))
        if keep:
            kept = b"".join(stream)
        else:
            _drain(file, entry, start, stream, scanned)
    except DamageError as error:
        scanned.faults.append(Fault(error.kind, entry.name, str(error)))
        scanned.members.append(Member(entry.name, entry.size, "", entry.mode, entry.method))
        return None
    if sums.crc != entry.crc:
        detail = f"its CRC-32 is {sums.crc:08x}, but the directory says {entry.crc:08x}"
        scanned.faults.append(Fault("crc", entry.name, detail))
    path, digest = entry.name, format_digest("sha256", sums.sha256.digest())
    if rows and rows[0].digest == digest:
        # One copy of each string instead of two, which counts with 200,000 members.
        path, digest = rows[0].path, rows[0].digest
    others = tuple(format_digest(name, other.digest()) for name, other in sums.others.items())
    source = (sums.text_crc, sums.finds_dlls, sums.sets_path, sums.extends_path)
    member = Member(path, entry.size, digest, entry.mode, entry.method, others, *source)
    scanned.members.append(member)
    return kept


def _drain(
    file: BinaryIO, entry: ZipEntry, start: int, stream: Iterator[bytes], scanned: Scanned
) -> None:
    head = next(stream, b"")
    kind = recognise(head)
    binary = None
    if kind:
        whole = itertools.chain([head], stream)
        with ExitStack() as cleanup:
            window = Window(entry.size, whole, lambda: pieces(file, entry, start), cleanup)
            binary = read_binary(entry.name, kind, window)
        del window
    for _ in stream:
        pass
    if binary:
        scanned.binaries.append(binary)
