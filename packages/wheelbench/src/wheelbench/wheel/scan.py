"""The one pass over a member: inflate it, hash it, and look into it if it is a binary or Python."""

import hashlib
import itertools
import operator
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import BinaryIO

from wheelbench.wheel.binary import Binary
from wheelbench.wheel.directory import ZipEntry
from wheelbench.wheel.facts import Member
from wheelbench.wheel.faults import DamageError, Fault
from wheelbench.wheel.formats import read_binary, recognise
from wheelbench.wheel.inflate import PIECE, crc32, pieces, raw_blocks, whole
from wheelbench.wheel.local_header import locate_data
from wheelbench.wheel.record import ALGORITHMS, Record, format_digest
from wheelbench.wheel.sources import Source, SourceReader
from wheelbench.wheel.window import Window

# Each starts with a rare letter, for which the search is quick.
_DLL_WORDS = (rb"L(?:(?<=DL)L\(|oadLibrary)", rb"y(?<=add_dll_directory)", rb"DllDirectory")
_FINDS_DLLS = list(map(re.compile, _DLL_WORDS))
_SETS_PATH = re.compile(rb"""H(?<=["']PATH)["']\]""")
_LARGEST_NAMESPACE_FILE = 4096


@dataclass
class Scanned:
    """What the scans of some members have found."""

    members: list[Member] = field(default_factory=list)
    binaries: list[Binary] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)


@dataclass
class Scope:
    """What to look for in one wheel's members. `records` name the hash algorithms."""

    records: list[Record]
    sources: SourceReader | None = None
    seeks_dlls: bool = False


class _Sums:
    """Sums up the pieces that it is given."""

    crc = text_crc = 0
    finds_dlls = sets_path = extends_path = False

    def __init__(self, entry: ZipEntry, algorithms: list[str], seeks_dlls: bool) -> None:
        self.sha256 = hashlib.sha256()
        self.others = (
            [hashlib.new(name, usedforsecurity=False) for name in algorithms] if algorithms else []
        )
        self._entry = entry
        self._seeks_dlls = seeks_dlls and "/tests/" not in entry.name

    def add(self, piece: bytes) -> bytes:
        self.sha256.update(piece)
        for other in self.others:
            other.update(piece)
        before, self.crc = self.crc, crc32(piece, self.crc)
        if self._entry.name.endswith((".py", ".pyi", ".pth")):
            self._add_source(piece, before)
        return piece

    def _add_source(self, piece: bytes, crc_before: int) -> None:
        if self.text_crc == crc_before and b"\r" not in piece:
            self.text_crc = self.crc
        else:
            self.text_crc = crc32(piece.replace(b"\r", b""), self.text_crc)
        if self._seeks_dlls and not self.finds_dlls:
            self.finds_dlls = any(pattern.search(piece) for pattern in _FINDS_DLLS)
            self.sets_path |= _SETS_PATH.search(piece) is not None
        if self._entry.size < _LARGEST_NAMESPACE_FILE and self._entry.name.endswith("/__init__.py"):
            self.extends_path = b"extend_path" in piece or b"declare_namespace" in piece


def scan(
    file: BinaryIO, entry: ZipEntry, scope: Scope, scanned: Scanned, *, keep: bool = False
) -> bytes | None:
    """Add one member's facts to `scanned`. With `keep`, return its bytes if they are readable."""
    path, own_row, algorithms = entry.name, None, []
    for record in scope.records:
        if row := record.by_path.get(path):
            own_row = own_row or row
            if not row.digest.startswith("sha256=") and row.algorithm in ALGORITHMS:
                algorithms.append(row.algorithm)
    sums = _Sums(entry, algorithms, scope.seeks_dlls)
    sources = scope.sources if scope.sources and scope.sources.wants(entry) else None
    data = b""
    try:
        start = locate_data(file, entry, scanned.faults)
        if keep or sources or entry.size <= PIECE:
            data = sums.add(whole(file, entry, start))
            if not keep and recognise(data):
                _drain(file, entry, start, iter([data]), scanned)
            elif sources and (source := sources.read(entry, data)):
                scanned.sources.append(source)
        else:
            _drain(file, entry, start, map(sums.add, pieces(file, entry, start)), scanned)
    except DamageError as error:
        scanned.faults.append(Fault(error.kind, path, str(error)))
        scanned.members.append(Member(path, entry.size, "", entry.mode, entry.method))
        return None
    if sums.crc != entry.crc:
        detail = f"its CRC-32 is {sums.crc:08x}, but the directory says {entry.crc:08x}"
        scanned.faults.append(Fault("crc", path, detail))
    digest = format_digest("sha256", sums.sha256.digest())
    if own_row and own_row.digest == digest:
        # One copy of each string instead of two, which counts with 200,000 members.
        path, digest = own_row.path, own_row.digest
    others = (
        tuple(map(format_digest, algorithms, [each.digest() for each in sums.others]))
        if algorithms
        else ()
    )
    python = (sums.text_crc, sums.finds_dlls, sums.sets_path, sums.extends_path)
    member = Member(path, entry.size, digest, entry.mode, entry.method, others, *python)
    scanned.members.append(member)
    return data if keep else None


def scan_copy(
    file: BinaryIO, entry: ZipEntry, original: ZipEntry, scope: Scope, scanned: Scanned
) -> bool:
    """Give an entry the facts of the member that was last scanned, if their data is the same."""
    member, faults = scanned.members[-1], list[Fault]()
    rows = (record.by_path.get(entry.name) for record in scope.records)
    if scanned.faults or not all(row and row.digest == member.digest for row in rows):
        return False
    try:
        first, second = (
            raw_blocks(file, each, locate_data(file, each, faults)) for each in (original, entry)
        )
        if faults or any(map(operator.ne, first, second)):
            return False
    except DamageError:
        return False
    if scanned.binaries and (binary := scanned.binaries[-1]).path == member.path:
        images = tuple(map(replace, binary.images))
        scanned.binaries.append(replace(binary, path=entry.name, images=images))
    scanned.members.append(member._replace(path=entry.name, mode=entry.mode))
    return True


def _drain(
    file: BinaryIO, entry: ZipEntry, start: int, stream: Iterator[bytes], scanned: Scanned
) -> None:
    head = next(stream, b"")
    kind = recognise(head)
    binary = None
    if kind:
        everything = itertools.chain([head], stream)
        with ExitStack() as cleanup:
            window = Window(entry.size, everything, lambda: pieces(file, entry, start), cleanup)
            binary = read_binary(entry.name, kind, window)
        del window
    for _ in stream:
        pass
    if binary:
        scanned.binaries.append(binary)
