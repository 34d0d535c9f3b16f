"""One pass gives a wheel's facts, in bounded memory and within the limits."""

import random
import struct
import tracemalloc
import zlib
from collections import Counter

import pytest

from forge import Draft, digest
from verify.native import elf
from wheelbench.wheel import UnreadableError, inflate, limits, read_wheel, scan
from wheelbench.wheel.limits import MIB


@pytest.fixture
def inflations(monkeypatch):
    counts = Counter()

    def counting(file, entry, start):
        counts[entry.name] += 1
        return inflate.pieces(file, entry, start)

    monkeypatch.setattr(scan, "pieces", counting)
    return counts


@pytest.mark.parametrize("without_isal", [False, True])
def test_members_have_their_sizes_and_digests(tmp_path, monkeypatch, without_isal):
    if without_isal:
        monkeypatch.setattr(inflate, "_inflater", inflate.ZlibDecompressor)
        monkeypatch.setattr(inflate, "_InflateError", zlib.error)
    files = {f"demo/zeros{size}": bytes(size) for size in (0, 1, MIB, MIB + 1, 5 * MIB)}
    files["demo/noise"] = random.Random(0).randbytes(MIB + 9)
    wheel = read_wheel(Draft(files=files).write(tmp_path))
    assert wheel.faults == ()
    for path, data in files.items():
        assert (wheel.files[path].size, wheel.files[path].digest) == (len(data), digest(data))


def test_a_large_binary_is_inflated_once_and_not_held(tmp_path, inflations):
    data = elf(needed=["liba.so"], padding=(0, 40 * MIB), debug=20 * MIB)
    path = Draft(files={"demo/big.so": data}).write(tmp_path)
    tracemalloc.start()
    try:
        (binary,) = read_wheel(path).binaries
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (binary.needed, binary.debug_size) == (("liba.so",), 20 * MIB)
    assert set(inflations.values()) == {1}
    assert peak < 30 * MIB


def test_tables_that_the_window_has_dropped_are_read_again(tmp_path, inflations):
    data = elf(needed=["liba.so"], padding=(12 * MIB, 12 * MIB), debug=2 * MIB)
    wheel = read_wheel(Draft(files={"demo/odd.so": data}).write(tmp_path))
    assert (wheel.binaries[0].needed, wheel.faults) == (("liba.so",), ())
    assert wheel.files["demo/odd.so"].digest == digest(data)
    assert inflations["demo/odd.so"] == 2


@pytest.mark.parametrize("damaged", [None, "demo/liba.so", "demo/liba.so.1"])
def test_identical_members_are_inflated_once_and_damage_still_shows(tmp_path, inflations, damaged):
    data = elf(needed=["libb.so"], padding=(0, 2 * MIB))
    names = ["demo/liba.so", "demo/liba.so.1", "demo/liba.so.1.0"]
    path = Draft(files=dict.fromkeys(names, data)).write(tmp_path)
    if damaged:
        raw = bytearray(path.read_bytes())
        raw[raw.index(damaged.encode()) + 1500] ^= 0xFF
        path.write_bytes(raw)
    wheel = read_wheel(path)
    assert [name for name in names if wheel.files[name].digest != digest(data)] == [damaged][
        : bool(damaged)
    ]
    assert {each.path for each in wheel.binaries if each.needed} >= set(names) - {damaged}
    assert damaged or inflations.total() == 1


def test_a_bomb_is_refused_before_anything_is_inflated(tmp_path, inflations):
    path = Draft().write(tmp_path)
    raw = bytearray(path.read_bytes())
    for name in (b"demo/core.py", b"demo/__init__.py"):
        struct.pack_into("<I", raw, raw.rindex(name) - 46 + 24, 4000 * MIB)
    path.write_bytes(raw)
    with pytest.raises(UnreadableError, match="would inflate"):
        read_wheel(path)
    assert not inflations


@pytest.mark.parametrize(
    "limit", ["ENTRIES", "DIRECTORY_BYTES", "RECORD_BYTES", "ALL_DOCUMENTS_BYTES"]
)
def test_a_wheel_past_a_limit_is_refused(tmp_path, monkeypatch, inflations, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(UnreadableError, match=r"demo-1\.0.*over") as caught:
        read_wheel(Draft().write(tmp_path))
    assert (caught.value.fault.kind, inflations) == ("limit", {})


def test_oversized_metadata_is_not_parsed(tmp_path):
    draft = Draft(metadata=["Summary: " + "x" * limits.DOCUMENT_BYTES])
    wheel = read_wheel(draft.write(tmp_path))
    assert (wheel.metadata, [fault.kind for fault in wheel.faults]) == (None, ["limit"])
