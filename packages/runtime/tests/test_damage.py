"""weights.bin is checked before it is trusted. SPOKE_FUZZ_ROUNDS sets how many are tried."""

import os
import random
import shutil
import struct

import numpy as np
import pytest
import tiny
from generating import started

from spoke_runtime import Model, ModelError, _core, build
from spoke_runtime.convert.weights_file import ENTRY, HEADER, WeightsWriter

ROUNDS = int(os.environ.get("SPOKE_FUZZ_ROUNDS", "150"))


@pytest.fixture(scope="module")
def folder(tiny_checkpoint, tmp_path_factory):
    return build(tiny_checkpoint, tmp_path_factory.mktemp("damage") / "model", "int4")


def logits_of(content):
    model = _core.Model(np.frombuffer(bytes(content), np.uint8).copy(), 1)
    logits = np.empty((1, model.vocabulary_size), np.float32)
    model.forward([_core.Sequence(model)], np.array([0, 1, 2], np.int32), [3], logits, [1])
    return logits


def test_a_changed_bit_is_refused_or_lies_in_padding(folder):
    content, choices = (folder / "weights.bin").read_bytes(), random.Random(0)
    expected, refused = logits_of(content), 0
    for _ in range(ROUNDS):
        damaged = bytearray(content)
        damaged[choices.randrange(len(content))] ^= 1 << choices.randrange(8)
        try:
            assert np.array_equal(logits_of(damaged), expected)
        except ValueError:
            refused += 1
    assert refused > 0.9 * ROUNDS


def test_a_wrong_table_with_a_right_checksum_does_not_crash(folder, tmp_path):
    content, choices = (folder / "weights.bin").read_bytes(), random.Random(1)
    *front, count, size, offset, _ = HEADER.unpack_from(content)
    causes = set()
    with (tmp_path / "scratch").open("wb") as scratch:
        for _ in range(ROUNDS):
            damaged, place = bytearray(content), offset + choices.randrange(count) * ENTRY.size
            entry = list(ENTRY.unpack_from(content, place))
            field = choices.randrange(1, len(entry))
            entry[field] = choices.choice([0, 1, 3, entry[field] + 1, entry[field] * 2, 2**32 - 1])
            try:
                ENTRY.pack_into(damaged, place, *entry)
            except struct.error:
                continue
            table = np.frombuffer(damaged, np.uint8, count * ENTRY.size, offset)
            checksum = WeightsWriter(scratch)._write([table])
            HEADER.pack_into(damaged, 0, *front, count, size, offset, checksum)
            try:
                logits_of(damaged)
            except ValueError as error:
                causes.add(str(error))
    assert len(causes) > 20


@pytest.mark.parametrize(
    ("place", "data", "cause"),
    [(0, b"GGUF", "not a"), (8, b"\x63", "version 99"), (5000, b"\xff\0\xff\0", "damaged")],
)
def test_the_error_names_the_file_and_the_cause(folder, tmp_path, place, data, cause):
    copy = shutil.copytree(folder, tmp_path / "copy")
    with (copy / "weights.bin").open("r+b") as file:
        file.seek(place)
        file.write(data)
    with pytest.raises(ModelError, match=rf"weights\.bin: .*{cause}"):
        started(Model(copy), tiny.PROMPT)
