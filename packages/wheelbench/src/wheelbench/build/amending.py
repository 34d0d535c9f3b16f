"""Add, replace or remove some files of a finished wheel, and change nothing else in it."""

import copy
import csv
import hashlib
import io
import re
import stat
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from wheelbench.storage import replacing
from wheelbench.wheel import format_digest

Changes = Mapping[str, bytes | None]

_CHUNK = 1 << 20
_UNIX = 3
_RECORD = re.compile(r"[^/]+\.dist-info/RECORD")


def amend(wheel: Path, changes: Changes, folder: Path) -> Path:
    """Write a copy of a wheel into a folder, with these members changed. None removes one.

    The other members are copied as stored, and keep their rows of RECORD. Packing the wheel
    again, or computing RECORD again, would hide a fault of the tool that wrote it.
    """
    with zipfile.ZipFile(wheel) as archive:
        members = sorted(archive.infolist(), key=lambda info: info.header_offset)
        record = next((info for info in members if _RECORD.fullmatch(info.filename)), None)
        if record is None or not changes:
            return wheel
        rows = _amended_rows(archive.read(record), changes)
        ends = [*(info.header_offset for info in members[1:]), archive.start_dir]
        comment, names = archive.comment, set(archive.namelist())

    result = folder / wheel.name
    with (
        replacing(result) as scratch,
        wheel.open("rb") as old,
        scratch.open("wb") as new,
        zipfile.ZipFile(new, "w") as archive,
    ):
        archive.comment = comment
        for info, end in zip(members, ends, strict=True):
            if info.filename not in changes and info is not record:
                _copy_member(old, info, end, new, archive)
            elif (data := changes.get(info.filename)) is not None:
                archive.writestr(_member(info.filename, info, info.external_attr >> 16), data)
        for name, data in {**changes, record.filename: rows}.items():
            if data is not None and (name not in names or name == record.filename):
                archive.writestr(_member(name, record, stat.S_IFREG | 0o644), data)
    return result


def _copy_member(
    old: BinaryIO, info: zipfile.ZipInfo, end: int, new: BinaryIO, archive: zipfile.ZipFile
) -> None:
    """zipfile cannot copy a member as stored, but writes a directory of all in its list."""
    moved = copy.copy(info)
    moved.header_offset = new.tell()
    old.seek(info.header_offset)
    for position in range(info.header_offset, end, _CHUNK):
        new.write(old.read(min(_CHUNK, end - position)))
    archive.filelist.append(moved)
    archive.start_dir = new.tell()


def _member(path: str, dated_as: zipfile.ZipInfo, mode: int) -> zipfile.ZipInfo:
    info = zipfile.ZipInfo(path, dated_as.date_time)
    info.create_system = _UNIX
    info.external_attr = mode << 16
    info.compress_type = zipfile.ZIP_DEFLATED
    return info


def _amended_rows(record: bytes, changes: Changes) -> bytes:
    line_end = "\r\n" if b"\r\n" in record else "\n"
    text = io.StringIO()
    for line in record.decode(errors="surrogateescape").split("\n"):
        if line.strip() and next(csv.reader([line]))[0] not in changes:
            text.write(line.removesuffix("\r") + line_end)
    for path, data in changes.items():
        if data is not None:
            digest = format_digest("sha256", hashlib.sha256(data).digest())
            csv.writer(text, lineterminator=line_end).writerow([path, digest, len(data)])
    return text.getvalue().encode(errors="surrogateescape")
