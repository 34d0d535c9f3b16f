"""Read one wheel: first its directory, RECORD and METADATA, then its members in batches."""

import contextlib
import os
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from packaging.utils import canonicalize_name

from wheelbench.wheel import limits
from wheelbench.wheel.directory import ZipEntry, read_directory
from wheelbench.wheel.facts import Wheel
from wheelbench.wheel.faults import DamageError, Fault, UnreadableError
from wheelbench.wheel.filename import FileName, parse_file_name
from wheelbench.wheel.inflate import whole
from wheelbench.wheel.local_header import locate_data
from wheelbench.wheel.metadata import Headers, parse_headers
from wheelbench.wheel.record import Record, parse_record
from wheelbench.wheel.requirements import oldest_python
from wheelbench.wheel.scan import Scanned, Scope, scan, scan_copy
from wheelbench.wheel.sources import SourceReader

_BATCH_BYTES = 4 * limits.MIB
# The cost of a member apart from its bytes, in bytes.
_MEMBER_COST = 4096
_SMALLEST_COPY = 1 << 14
_BY_NAME = re.compile(r"\.(?:pyi?|pth)$|\.dist-info/")
_BUFFER = 1 << 16


@dataclass
class Batch:
    """Neighbouring members, which one thread scans."""

    entries: list[ZipEntry] = field(default_factory=list)
    cost: int = 0
    scanned: Scanned = field(default_factory=Scanned)
    seconds: float = 0.0


class Reading:
    """A wheel on its way to facts: `scan` each of `batches`, in any thread, then `finish`."""

    def __init__(self, path: Path, against: Record | None = None) -> None:
        started = time.perf_counter()
        self.path = path
        self._documents: dict[str, bytes] = {}
        self._record: Record | None = None
        self._scope = Scope([against] if against else [])
        try:
            self._open()
        except OSError as error:
            raise UnreadableError(path, error.strerror or str(error)) from error
        except DamageError as error:
            raise UnreadableError(path, str(error), error.kind) from error
        self._seconds = time.perf_counter() - started

    def scan(self, batch: Batch) -> None:
        """Scan one batch."""
        started = time.perf_counter()
        # Each entry is dropped as its member is made, to keep one of the two in memory.
        batch.entries.reverse()
        try:
            with self.path.open("rb", buffering=_BUFFER) as file:
                while batch.entries:
                    entry = batch.entries.pop()
                    self._scan(file, entry, batch.scanned)
                    for copy in self._copies.pop(id(entry), ()):
                        if not scan_copy(file, copy, entry, self._scope, batch.scanned):
                            self._scan(file, copy, batch.scanned)
                            entry = copy
        except OSError as error:
            raise UnreadableError(self.path, error.strerror or str(error)) from error
        batch.seconds = time.perf_counter() - started

    def _scan(self, file: BinaryIO, entry: ZipEntry, scanned: Scanned) -> None:
        data = scan(file, entry, self._scope, scanned, keep=entry.name in self._wanted)
        if data is not None:
            self._documents[entry.name] = data

    def finish(self) -> Wheel:
        """Put the batches' facts together."""
        parts = [batch.scanned for batch in self.batches] + [self._scanned]
        wheel_file = self._headers("WHEEL")
        self._documents.pop(f"{self._dist_info}/METADATA", None)
        return Wheel(
            path=self.path,
            name=self._name,
            size=self._size,
            members=tuple(member for scanned in parts for member in scanned.members),
            dist_info=self._dist_info,
            record=self._record,
            metadata=self._metadata,
            wheel_file=wheel_file,
            documents=dict(sorted(self._documents.items())),
            binaries=tuple(binary for scanned in parts for binary in scanned.binaries),
            sources={each.entry.name: each for scanned in parts for each in scanned.sources},
            oldest_python=self._oldest_python,
            faults=tuple(fault for scanned in parts for fault in scanned.faults),
            seconds=self._seconds + sum(batch.seconds for batch in self.batches),
        )

    def _open(self) -> None:
        with self.path.open("rb", buffering=_BUFFER) as file:
            self._name = parse_file_name(self.path.name)
            self._size = os.fstat(file.fileno()).st_size
            entries, faults = read_directory(file, self._size)
            self._scanned = Scanned(faults=faults)
            self._dist_info = _choose_dist_info(entries, self._name)
            self._wanted = _choose_documents(entries, self._dist_info, faults)
            record_path = f"{self._dist_info}/RECORD"
            record = next((entry for entry in entries if entry.name == record_path), None)
            # RECORD goes first, because it names the algorithm for every other member.
            if record:
                if record.size > limits.RECORD_BYTES:
                    raise DamageError(f"RECORD is over {limits.RECORD_BYTES:,} bytes", "limit")
                data = scan(file, record, Scope([]), self._scanned, keep=True)
                if data is not None:
                    self._record = parse_record(data)
                    self._scope.records.insert(0, self._record)
                    _share_names(entries, self._record)
            self._metadata = self._read_metadata(file, entries)
        stated = self._metadata.get("Requires-Python") if self._metadata else None
        self._oldest_python = oldest_python(self._name.tags, stated)
        self._scope.sources = SourceReader(self._oldest_python)
        self._scope.seeks_dlls = any(tag.family.searches_beside for tag in self._name.platform_tags)
        self.count = len(entries)
        originals, self._copies = _set_copies_aside(
            entry for entry in entries if entry is not record
        )
        self.batches = list(_batches(originals))

    def _read_metadata(self, file: BinaryIO, entries: list[ZipEntry]) -> Headers | None:
        """Look ahead, to know what syntax is too new. Its own turn reports any damage."""
        path = f"{self._dist_info}/METADATA"
        for entry in reversed(entries) if path in self._wanted else ():
            if entry.name == path:
                data = _reread(file, entry)
                return None if data is None else parse_headers(data)
        return None

    def _headers(self, name: str) -> Headers | None:
        data = self._documents.pop(f"{self._dist_info}/{name}", None)
        return None if data is None else parse_headers(data)


def read_sources(wheel: Wheel, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Read some of `wheel.sources` again, for a closer look. Leave out what is now unreadable."""
    with contextlib.suppress(OSError), wheel.path.open("rb", buffering=_BUFFER) as file:
        for path in paths:
            if (data := _reread(file, wheel.sources[path].entry)) is not None:
                yield path, data


def _reread(file: BinaryIO, entry: ZipEntry) -> bytes | None:
    try:
        return whole(file, entry, locate_data(file, entry, []))
    except DamageError:
        return None


def _choose_dist_info(entries: list[ZipEntry], name: FileName) -> str | None:
    tops = {entry.name.partition("/")[0] for entry in entries if ".dist-info/" in entry.name}
    folders = sorted(top for top in tops if top.endswith(".dist-info"))

    def distance(folder: str) -> tuple[bool, bool]:
        package, _, version = folder.removesuffix(".dist-info").rpartition("-")
        return canonicalize_name(package) != name.package, version != str(name.version)

    return min(folders, key=distance, default=None)


def _choose_documents(
    entries: list[ZipEntry], dist_info: str | None, faults: list[Fault]
) -> set[str]:
    names = {f"{dist_info}/{name}" for name in ("METADATA", "WHEEL", "entry_points.txt")}
    sboms = f"{dist_info}/sboms/"
    documents = [
        entry
        for entry in entries
        if entry.name in names or (entry.name.startswith(sboms) and entry.name[-1] != "/")
    ]
    oversized = {entry.name for entry in documents if entry.size > limits.DOCUMENT_BYTES}
    for name in sorted(oversized):
        faults.append(Fault("limit", name, f"it is over {limits.DOCUMENT_BYTES:,} bytes"))
    if sum(entry.size for entry in documents) > limits.ALL_DOCUMENTS_BYTES:
        raise DamageError(f"the metadata is over {limits.ALL_DOCUMENTS_BYTES:,} bytes", "limit")
    return {entry.name for entry in documents} - oversized


def _share_names(entries: list[ZipEntry], record: Record) -> None:
    # One copy of each path instead of two, which counts with 200,000 members.
    for entry in entries:
        row = record.by_path.get(entry.name)
        if row:
            entry.name = row.path


def _set_copies_aside(
    entries: Iterable[ZipEntry],
) -> tuple[list[ZipEntry], dict[int, list[ZipEntry]]]:
    """Also return, by an entry's `id`, the later ones that seem to have its data.

    A wheel holds no links, so a library with three names is in it three times.
    """
    originals, first = [], dict[tuple[int, ...], ZipEntry]()
    copies: dict[int, list[ZipEntry]] = {}
    for entry in entries:
        # What is learned of Python files and of documents depends on their names.
        if entry.size >= _SMALLEST_COPY and not _BY_NAME.search(entry.name):
            original = first.setdefault(
                (entry.crc, entry.size, entry.compressed_size, entry.method), entry
            )
            if original is not entry:
                copies.setdefault(id(original), []).append(entry)
                continue
        originals.append(entry)
    return originals, copies


def _batches(entries: list[ZipEntry]) -> Iterator[Batch]:
    batch = Batch()
    for entry in entries:
        cost = entry.size + _MEMBER_COST
        if batch.entries and batch.cost + cost > _BATCH_BYTES:
            yield batch
            batch = Batch()
        batch.entries.append(entry)
        batch.cost += cost
    yield batch
