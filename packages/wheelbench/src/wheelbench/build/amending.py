"""Add one file to a finished wheel, and change nothing else in it."""

import copy
import hashlib
import stat
import zipfile
from pathlib import Path
from typing import BinaryIO

from wheelbench.storage import replacing
from wheelbench.wheel import format_digest

_CHUNK = 1 << 20
_UNIX = 3


def add_to_dist_info(wheel: Path, dist_info: str, name: str, data: bytes, result: Path) -> None:
    """Write a copy of a wheel that also holds `data`, as `name` under its dist-info.

    The other members are copied as stored, and RECORD only gains a row. Packing the wheel
    again, or computing RECORD again, would hide a fault of the tool that wrote it.
    """
    with zipfile.ZipFile(wheel) as archive:
        record = archive.getinfo(f"{dist_info}/RECORD")
        rows = archive.read(record)
        others = [copy.copy(info) for info in archive.infolist() if info is not record]
        members_end, comment = archive.start_dir, archive.comment
    later = [info for info in others if info.header_offset > record.header_offset]
    record_end = min((info.header_offset for info in later), default=members_end)
    for info in later:
        info.header_offset -= record_end - record.header_offset

    path = f"{dist_info}/{name}"
    with replacing(result) as scratch, wheel.open("rb") as old, scratch.open("wb") as new:
        _copy(old, new, 0, record.header_offset)
        _copy(old, new, record_end, members_end)
        with zipfile.ZipFile(new, "w") as archive:
            # zipfile cannot copy a member as stored, but writes a directory of all in this list.
            archive.filelist.extend(others)
            archive.comment = comment
            archive.writestr(_member(path, record), data)
            archive.writestr(_member(record.filename, record), _with_row(rows, path, data))


def _copy(source: BinaryIO, destination: BinaryIO, start: int, end: int) -> None:
    source.seek(start)
    for position in range(start, end, _CHUNK):
        destination.write(source.read(min(_CHUNK, end - position)))


def _member(path: str, record: zipfile.ZipInfo) -> zipfile.ZipInfo:
    info = zipfile.ZipInfo(path, record.date_time)
    info.create_system = _UNIX
    info.external_attr = (stat.S_IFREG | 0o644) << 16
    info.compress_type = zipfile.ZIP_DEFLATED
    return info


def _with_row(rows: bytes, path: str, data: bytes) -> bytes:
    line_end = b"\r\n" if b"\r\n" in rows else b"\n"
    if not rows.endswith(b"\n"):
        rows += line_end
    digest = format_digest("sha256", hashlib.sha256(data).digest())
    return rows + f"{path},{digest},{len(data)}".encode() + line_end
