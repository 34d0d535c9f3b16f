"""Faults that have been reported in other tokenizers. Each test names its report."""

import json
import random
import sys
import time
from pathlib import Path

import pytest
import sample_files
from plain_bpe import PlainBpe
from sample_files import BYTE_PIECES, CONTROLS, PIECES, load, rank_file, sentencepiece_file

from spoke_tokenizers import Regex, Tokenizer, decoders, pre_tokenizers


def from_pieces(folder, pieces, byte_fallback=False):
    (folder / "model").write_bytes(sentencepiece_file([*CONTROLS, *pieces], 1, byte_fallback))
    return Tokenizer.from_sentencepiece(folder / "model")


def test_tiktoken_195_time_is_near_linear_in_the_length_of_a_word():
    tokenizer = load(sample_files.document(PlainBpe([(b"z", b"z"), (b"zz", b"zz")])))

    def seconds(size, repeats):
        start = time.process_time()
        for _ in range(repeats):
            assert tokenizer.encode("z" * size).ids == [257] * (size // 4)
        return time.process_time() - start

    # Quadratic time would make the one word 100 times as slow as the hundred.
    assert seconds(200_000, repeats=1) < 15 * seconds(2_000, repeats=100)


@pytest.mark.parametrize("pattern", ["gpt2", "cl100k_base", "o200k_base", r"\s+(?!\S)|\s*\S+"])
def test_tiktoken_245_a_million_spaces(tmp_path, plain, pattern):
    (tmp_path / "ranks").write_bytes(rank_file(plain))
    tokenizer, text = Tokenizer.from_tiktoken(tmp_path / "ranks", pattern), " " * 10**6 + "x"
    assert tokenizer.decode(tokenizer.encode_ids([text])[0]) == text


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_tokenizers_1539_long_distinct_words_do_not_fill_memory(tokenizer):
    generator = random.Random(0)
    letters = bytes(b"etaoinsr"[byte % 8] for byte in range(256))

    def resident_kilobytes_after(megabytes):
        for _ in range(megabytes):
            tokenizer.encode_ids([generator.randbytes(10**6).translate(letters).decode()])
        return int(Path("/proc/self/status").read_text().partition("VmRSS:")[2].split()[0])

    full = resident_kilobytes_after(3)
    # Keeping these words and their ids would take more than 40 MB.
    assert resident_kilobytes_after(10) - full < 25_000


def test_tokenizers_2212_metaspace_keeps_the_inner_spaces_of_the_first_token():
    assert decoders.Metaspace().decode(["▁of▁a", "▁cat"]) == "of a cat"


def test_tokenizers_1300_an_added_space_after_an_added_token_has_no_width():
    document = sample_files.document(PlainBpe([(b" ", b"c"), (b"a", b"t"), (b" c", b"at")]))
    for step in "pre_tokenizer", "post_processor":
        document[step]["add_prefix_space"] = True
    tokenizer = load(document)
    tokenizer.add_tokens(["<x>"])
    assert tokenizer.encode("<x>cat").offsets == [(0, 3), (3, 6)]
    assert tokenizer.encode("<x> cat").offsets == [(0, 3), (4, 7)]


def test_sentencepiece_1308_a_piece_may_be_nul(tmp_path):
    tokenizer = from_pieces(tmp_path, [("\0", -1, 1), *PIECES])
    assert tokenizer.encode("ab\0").ids == [5, 3]
    assert tokenizer.decode([5, 3]) == "ab\0"


def test_sentencepiece_906_the_bytes_of_a_partial_character_can_be_had(tmp_path):
    tokenizer = from_pieces(tmp_path, BYTE_PIECES, byte_fallback=True)
    ids = [tokenizer.token_to_id(token) for token in ("<0xE2>", "<0x82>")]
    assert (tokenizer.decode(ids), tokenizer.decode_bytes(ids)) == ("\ufffd\ufffd", b"\xe2\x82")


def test_pytorch_tokenizers_198_byte_level_without_its_regex_does_not_split():
    tokenizer = load(sample_files.document(PlainBpe([(b"a", b".")])))
    assert tokenizer.encode("a.b").ids == [97, 46, 98]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(r"\S+"), "isolated"),
            pre_tokenizers.ByteLevel(False, True, False),
        ]
    )
    assert Tokenizer.from_str(tokenizer.to_str()).encode("a.b").ids == [256, 98]


def test_pytorch_tokenizers_68_a_splits_pattern_may_be_a_string(document):
    split = {"pattern": {"String": "."}, "behavior": "MergedWithPrevious", "invert": False}
    tokenizer = Tokenizer.from_str(
        json.dumps({**document, "pre_tokenizer": {"type": "Split", **split}})
    )
    assert tokenizer.pre_tokenizer.pre_tokenize_str("ab.c") == [("ab.", (0, 3)), ("c", (3, 4))]
