"""Damaged archives and unsafe names are found, and valid oddities pass."""

import stat
import struct
import zipfile

import pytest

from forge import Draft
from verify.samples import LINUX, MAC, WINDOWS, codes, findings, native

CORE = b"demo/core.py"


def patch(raw, *, local=None, central=None, value):
    """Overwrite a field of core.py's local header, of its directory entry, or of both."""
    data = bytearray(raw)
    for start, offset in ((raw.index(CORE) - 30, local), (raw.rindex(CORE) - 46, central)):
        if offset is not None:
            data[start + offset : start + offset + len(value)] = value
    return bytes(data)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("zip64", [False, True])
@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_every_way_of_writing_a_zip_passes(streamed, zip64, compression):
    draft = Draft(files={"demo/empty.txt": "", "demo/sub/": "", "demo/größe, neu.txt": "x"})
    draft.streamed, draft.zip64, draft.compression = streamed, zip64, compression
    assert codes(draft) == ""


def test_a_zip64_directory_passes(monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    draft = Draft()
    draft.zip64 = True
    assert b"PK\6\6" in draft.to_bytes()
    assert codes(draft) == ""


def test_a_comment_passes():
    assert codes(Draft().to_bytes()[:-2] + b"\5\0hello") == ""


@pytest.mark.parametrize("compression", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_rare_compression_is_read_and_warned_of(compression):
    draft = Draft()
    draft.compression = compression
    assert codes(draft) == "archive-compression"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"local": 14, "central": 16, "value": b"\1\2\3\4"}, "archive-crc"),
        ({"local": 14, "value": b"\1\2\3\4"}, "archive-header"),
        ({"local": 22, "value": b"\1"}, "archive-header"),
        ({"local": 8, "value": b"\0"}, "archive-header"),
        ({"local": 30, "value": b"X"}, "archive-header"),
        ({"local": 0, "value": b"X"}, "archive-header"),
        ({"central": 6, "value": b"\x70"}, "archive-header"),
        ({"local": 6, "central": 8, "value": b"\1"}, "archive-data"),
        ({"central": 8, "value": b"\x20"}, "archive-data"),
        ({"local": 8, "central": 10, "value": b"\x5d"}, "archive-data"),
        ({"local": 42, "value": b"\xff\xff"}, "archive-data"),
        ({"local": 22, "central": 24, "value": b"\1\0"}, "archive-data record-size"),
        ({"local": 22, "central": 24, "value": b"\0\x10"}, "archive-data record-size"),
        ({"local": 18, "central": 20, "value": b"\0\1"}, "archive-layout"),
    ],
)
def test_a_damaged_member_is_named(change, expected):
    raw = patch(Draft().to_bytes(), **change)
    assert codes(raw) == expected
    assert {finding.path for finding in findings(raw)} == {"demo/core.py"}


def test_a_wrong_data_descriptor_is_found():
    draft = Draft()
    draft.streamed = True
    raw = bytearray(draft.to_bytes())
    raw[raw.index(b"PK\7\10") + 4] ^= 1
    assert codes(bytes(raw)) == "archive-header"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda raw: raw[:-30], "archive-unreadable"),
        (lambda raw: raw[100:], "archive-unreadable"),
        (lambda raw: b"", "archive-unreadable"),
        (lambda raw: b"<html>", "archive-unreadable"),
        (lambda raw: b"#!/bin/sh\n" + raw, "archive-layout"),
        (lambda raw: raw + raw, "archive-layout"),
        (lambda raw: raw + b"tail", "archive-layout"),
        (lambda raw: raw[:-14] + b"\1\0\1\0" + raw[-10:], "archive-layout"),
    ],
    ids=["end cut", "start cut", "empty", "no zip", "prefix", "doubled", "suffix", "count"],
)
def test_a_damaged_archive_is_a_finding(change, expected):
    assert codes(change(Draft().to_bytes())) == expected


def test_a_member_that_the_directory_hides_is_found():
    draft = Draft()
    draft.rows["demo/core.py"] = []
    raw = draft.to_bytes()
    entry = raw.rindex(CORE) - 46
    count, size = struct.unpack_from("<HI", raw, len(raw) - 12)
    raw = raw[:entry] + raw[entry + 46 + len(CORE) :]
    raw = raw[:-14] + struct.pack("<HHI", count - 1, count - 1, size - 46 - len(CORE)) + raw[-6:]
    assert codes(raw) == "archive-layout"


def test_a_name_that_is_stored_twice_is_found():
    draft = Draft()
    draft.repeated.append("demo/core.py")
    assert codes(draft) == "archive-duplicate"


@pytest.mark.parametrize("kind", [stat.S_IFLNK, stat.S_IFIFO, stat.S_IFCHR])
def test_special_files_are_refused(kind):
    draft = Draft()
    draft.modes["demo/core.py"] = kind | 0o777
    assert codes(draft) == "archive-link"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("../x.py", "archive-escape"),
        ("demo/../../x.py", "archive-escape"),
        ("demo\\..\\..\\x.py", "archive-escape"),
        ("/etc/x", "archive-absolute"),
        ("C:/x", "archive-absolute"),
        ("demo\\x.py", "archive-name"),
        ("demo//x.py", "archive-name"),
        ("demo/./x.py", "archive-name"),
        ("demo/x\0.py", "archive-name"),
        ("demo/" + "x" * 256, "archive-name"),
        ("demo/CORE.py", "archive-case-collision"),
        ("Demo/other.py", "archive-case-collision"),
        ("demo/core.py/inner", "archive-collision"),
        ("demo-1.0.data/purelib/demo/core.py", "archive-collision"),
    ],
)
def test_unsafe_names_are_refused(name, expected):
    assert expected in codes(Draft(files={name: "x"})).split()


def test_unicode_forms_collide():
    assert native(MAC, {"demo/\u00e9": "", "demo/e\u0301": ""}) == "archive-case-collision"


def test_case_only_warns_on_linux():
    assert native(LINUX, {"demo/CORE.py": ""}) == "archive-case-overlap"


@pytest.mark.parametrize("name", ["aux.py", "COM1", "nul/x", "a:b", "what?", "dot.", "space /x"])
def test_windows_names_matter_only_where_the_wheel_installs(name):
    files = {f"demo/{name}": ""}
    assert native("py3-none-any", files) == native(WINDOWS, files) == "archive-windows-name"
    assert native(LINUX, files) == ""


def test_names_that_only_resemble_unsafe_ones_pass():
    names = ("auxiliary.py", "a..b", "com10", ".hidden", "x.con")
    assert codes(Draft(files={f"demo/{name}": "" for name in names})) == ""
