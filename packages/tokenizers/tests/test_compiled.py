"""The compiled file: it keeps everything, and no damage to it gets past an exception.

SPOKE_FUZZ_ROUNDS sets how many files are tried for each model.
"""

import contextlib
import os
import pickle
import random
import struct

import awkward
import c_library
import pytest
from sample_files import CORPUS, small_tokenizers

from spoke_tokenizers import Regex, Tokenizer, TokenizerFileError, _core, pre_tokenizers

TOKENIZERS = small_tokenizers()
TEXT = CORPUS + "<x> abc ab<|end|>" + "".join(awkward.texts(10))
HEADER = 32


@pytest.fixture(params=TOKENIZERS)
def original(request):
    return TOKENIZERS[request.param]


@pytest.fixture
def path(tmp_path, original):
    original.save_compiled(tmp_path / "ü x.spoke")
    return tmp_path / "ü x.spoke"


def test_it_gives_the_same_in_python_and_in_c(original, path):
    expected = original.encode(TEXT)
    for copy in Tokenizer.from_file(path), pickle.loads(pickle.dumps(Tokenizer.from_file(path))):
        found = copy.encode(TEXT)
        assert (found.ids, found.tokens, found.offsets) == (
            expected.ids,
            expected.tokens,
            expected.offsets,
        )
        assert copy.__getstate__() == original.__getstate__()
    decoded = original.decode_bytes(expected.ids)
    assert c_library.round_trip(path, TEXT.encode()) == (expected.ids, decoded)


def test_a_loaded_file_can_be_changed_and_written_again(original, path):
    tokenizer = Tokenizer.from_buffer(path.read_bytes())
    tokenizer.save_compiled(path)
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex("q+"), "removed")
    tokenizer.save_compiled(path)
    assert c_library.round_trip(path, b"aqqa")[0] == tokenizer.encode("aqqa").ids
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r"(q)\1*"), "removed")
    tokenizer.add_tokens(["new"])
    tokenizer.save_compiled(path)
    assert Tokenizer.from_file(path).encode("aqqnew").ids == tokenizer.encode("aqqnew").ids
    with pytest.raises(ValueError, match="only Python can run it"):
        c_library.round_trip(path, b"a")


@pytest.mark.parametrize("original", ["BPE"], indirect=True)
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:20], "truncated"),
        (lambda content: content[:-1], "truncated"),
        (lambda content: content + b"\0", "checksum"),
        (lambda content: content[:999] + b"\xfe" + content[1000:], "checksum"),
        (lambda content: content[:8] + b"\2" + content[9:], "format version 2"),
    ],
    ids=["header", "end", "longer", "one byte", "version"],
)
def test_damage_is_named(path, damage, cause):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(TokenizerFileError, match=f"x.spoke: .*{cause}"):
        Tokenizer.from_file(path)
    with pytest.raises(ValueError, match=f"x.spoke: .*{cause}"):
        c_library.round_trip(path, b"a")


def fields(content, start, end):
    """Where the size and the content of each field lie, those of rows within it too."""
    found = []
    while start < end:
        [size] = struct.unpack_from("<Q", content, start)
        if size > end - start - 8:
            return []
        found += [(start, start + 8), (start + 8, start + 8 + size)][: 1 + (size > 0)]
        found += (
            fields(content, start + 8, start + 8 + size)
            if 8 < size < 2**22 and size % 8 == 0
            else []
        )
        start += 8 + size + -size % 8
    return found if len(found) < 999 else []


def test_fuzzed_files_with_a_right_checksum_raise_or_work(path):
    sound, generator = path.read_bytes(), random.Random(path.stat().st_size)
    places, outcomes = fields(sound, HEADER, len(sound)), set()
    for number in range(int(os.environ.get("SPOKE_FUZZ_ROUNDS", "30"))):
        content = bytearray(sound)
        for start, end in generator.choices(places, k=generator.randint(1, 3)):
            at = min(generator.randrange(start, end) // 4 * 4, len(sound) - 4)
            [old] = struct.unpack_from("<I", content, at)
            new = [0, 1, -1, old + 1, old - 1, old + 8, 2 * old, old ^ 1 << generator.randrange(32)]
            struct.pack_into("<I", content, at, generator.choice(new) % 2**32)
        struct.pack_into("<Q", content, HEADER - 8, _core.checksum(content[HEADER:]))
        path.write_bytes(content)
        # Only C can be given bytes that are not UTF-8.
        with contextlib.suppress(ValueError):
            c_library.round_trip(path, TEXT.encode()[number % 9 :] + generator.randbytes(99))
        try:
            tokenizer = Tokenizer.from_buffer(content)
            encoding = tokenizer.encode(TEXT)
            tokenizer.decode(encoding.ids)
            outcomes.add(len(encoding.offsets) >= 0)
        except ValueError:
            outcomes.add(False)
    assert outcomes == {True, False}
