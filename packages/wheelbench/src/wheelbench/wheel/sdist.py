"""Read an sdist into plain facts, in one pass and without unpacking it."""

import gzip
import io
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Literal

from packaging.utils import parse_sdist_filename
from packaging.version import Version

from wheelbench.wheel import limits
from wheelbench.wheel.faults import DamageError, UnreadableError
from wheelbench.wheel.metadata import Headers, parse_headers

_SUFFIXES = (".tar.gz", ".zip")
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)
_DEEPEST = 64
_DOCUMENTS = ("PKG-INFO", "pyproject.toml")

EntryKind = Literal["file", "folder", "link", "hard link", "special file"]


@dataclass(frozen=True, slots=True)
class SdistEntry:
    """One member. A Python file has a `text_crc`, which leaves carriage returns out."""

    name: str
    kind: EntryKind
    link: str = ""
    is_sparse: bool = False
    text_crc: int | None = None


@dataclass(frozen=True)
class Sdist:
    """An sdist's facts. `documents` has PKG-INFO and pyproject.toml, by their whole names."""

    path: Path
    entries: tuple[SdistEntry, ...]
    documents: Mapping[str, bytes]

    @cached_property
    def top(self) -> str:
        """The folder that holds the project."""
        names = [name for name in self.documents if name.endswith("/PKG-INFO")]
        names += (entry.name for entry in self.entries if "/" in entry.name)
        return names[0].partition("/")[0] if names else ""

    @cached_property
    def files(self) -> Mapping[str, SdistEntry]:
        """The project's files and links, by their paths within its folder."""
        inside = (each for each in self.entries if each.name.startswith(f"{self.top}/"))
        return {each.name.partition("/")[2]: each for each in inside if each.kind != "folder"}

    @cached_property
    def folders(self) -> set[str]:
        """The project's folders that hold a file."""
        return {parent for path in self.files for parent in parents_of(path)}

    @cached_property
    def metadata(self) -> Headers | None:
        """The fields of PKG-INFO."""
        data = self.document("PKG-INFO")
        return None if data is None else parse_headers(data)

    def document(self, name: str) -> bytes | None:
        """Return the project's PKG-INFO or pyproject.toml."""
        return self.documents.get(f"{self.top}/{name}")


def is_sdist(path: Path) -> bool:
    """Whether a file's name ends as an sdist's does."""
    return path.name.lower().endswith(_SUFFIXES)


def find_sdists(folder: Path) -> list[Path]:
    """Search a folder and those below it. A zip file counts only if it is named as an sdist."""
    zips = (path for path in folder.rglob("*.zip") if parse_sdist_name(path.name))
    return sorted(filter(Path.is_file, [*folder.rglob("*.tar.gz"), *zips]))


def parents_of(path: str) -> list[str]:
    """Return the folders that lead to a path, the outermost first."""
    parts = path.split("/", _DEEPEST)[:-1]
    return ["/".join(parts[:end]) for end in range(1, len(parts) + 1)]


def parse_sdist_name(text: str) -> tuple[str, Version] | None:
    """Return the canonical name and the version, or None if this is no sdist's file name."""
    try:
        return parse_sdist_filename(text)
    except ValueError:
        return None


def read_sdist(path: Path) -> Sdist:
    """Raise UnreadableError if the archive is damaged, or past a limit."""
    entries: list[SdistEntry] = []
    documents: dict[str, bytes] = {}
    members = _zip_members if path.suffix.lower() == ".zip" else _tar_members
    try:
        allowed = max(limits.INFLATED_BYTES, limits.EXPANSION * path.stat().st_size)
        left = allowed
        for entry, size, opener in members(path):
            left -= size
            if left < 0 or size < 0:
                raise DamageError(f"it inflates to over {allowed:,} bytes")
            if len(entries) == limits.ENTRIES:
                raise DamageError(f"it has over {limits.ENTRIES:,} entries")
            if entry.kind == "file" and entry.name.partition("/")[2] in _DOCUMENTS:
                if size + sum(map(len, documents.values())) > limits.DOCUMENT_BYTES:
                    raise DamageError(f"its metadata is over {limits.DOCUMENT_BYTES:,} bytes")
                documents[entry.name] = b"".join(_chunks(opener))
            elif entry.kind == "file" and entry.name.endswith(".py"):
                crc = 0
                for chunk in _chunks(opener):
                    crc = zlib.crc32(chunk.replace(b"\r", b""), crc)
                entry = SdistEntry(entry.name, "file", "", entry.is_sparse, crc)
            entries.append(entry)
    except (DamageError, tarfile.TarError, OSError, OverflowError, *ZIP_ERRORS) as error:
        raise UnreadableError(path, getattr(error, "strerror", None) or str(error)) from error
    return Sdist(path, tuple(entries), documents)


_Opener = Callable[[], IO[bytes] | None]
_Members = Iterator[tuple[SdistEntry, int, _Opener]]


class _Inflated(gzip.GzipFile):
    """tarfile reads an extended header whole, whatever size it claims, and keeps what it says."""

    header_bytes = 0
    is_in_header = True

    def read(self, size: int | None = -1) -> bytes:
        if self.is_in_header and size and size > tarfile.BLOCKSIZE:
            self.header_bytes += size
            if self.header_bytes > limits.DIRECTORY_BYTES:
                raise DamageError(f"its headers are over {limits.DIRECTORY_BYTES:,} bytes")
        return super().read(size)


def _tar_members(path: Path) -> _Members:
    with path.open("rb") as raw:
        if raw.read(2) != b"\x1f\x8b":
            raise DamageError("the file is not a gzip archive")
    with _Inflated(path) as file, tarfile.TarFile(fileobj=file, encoding="utf-8") as archive:
        while member := archive.next():
            entry = SdistEntry(
                _plain(member.name), _kind(member), member.linkname, member.issparse()
            )
            file.is_in_header = False
            yield entry, member.size, partial(archive.extractfile, member)
            file.is_in_header = True
        # tarfile takes a damaged header for the end, and stops before gzip checks its CRC.
        while rest := file.read(io.DEFAULT_BUFFER_SIZE):
            if rest.strip(b"\0"):
                raise DamageError("a member's header is damaged, or data follows the last member")


def _zip_members(path: Path) -> _Members:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            kind: EntryKind = "folder" if member.filename.endswith("/") else "file"
            if stat.S_ISLNK(member.external_attr >> 16):
                kind = "link"
            entry = SdistEntry(_plain(member.filename), kind)
            yield entry, member.file_size, partial(archive.open, member)
        if damaged := archive.testzip():
            raise DamageError(f"{damaged} does not match its CRC-32")


def _kind(member: tarfile.TarInfo) -> EntryKind:
    if member.issym() or member.islnk():
        return "link" if member.issym() else "hard link"
    return "file" if member.isfile() else "folder" if member.isdir() else "special file"


def _plain(name: str) -> str:
    return name.removeprefix("./").removesuffix("/")


def _chunks(opener: _Opener) -> Iterator[bytes]:
    if file := opener():
        with file:
            yield from iter(partial(file.read, limits.MIB), b"")
