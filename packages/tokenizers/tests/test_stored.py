"""Every later version has to open stored/. Never edit a sample: add a folder beside it."""

import pickle
from pathlib import Path

import pytest

from spoke_tokenizers import Tokenizer

STORED = Path(__file__).with_name("stored") / "1"
# As `tokenizers` encodes and decodes it with the tokenizer.json that each sample came from.
TEXT = "The wheel turns 车![UNK]"
EXPECTED = {
    "bpe": ([39, 33, 37, 16, 26, 36, 20, 1, 0], "The wheel turns 车!"),
    "wordpiece": ([40, 38, 42, 31, 19, 1, 0], "the wheel turns 车!"),
    "unigram": ([8, 1, 29, 22, 11, 46, 30, 0], "The wheel turns 车!"),
}


def round_trip(tokenizer):
    ids = tokenizer.encode(TEXT).ids
    return ids, tokenizer.decode(ids)


@pytest.mark.parametrize("model", EXPECTED)
def test_a_compiled_file_keeps_its_ids_and_its_components(model):
    tokenizer = Tokenizer.from_file(STORED / f"{model}.spoke")
    assert round_trip(tokenizer) == EXPECTED[model]
    assert round_trip(Tokenizer.from_str(tokenizer.to_str())) == EXPECTED[model]


def test_a_pickle_keeps_its_ids():
    assert round_trip(pickle.loads((STORED / "bpe.pickle").read_bytes())) == EXPECTED["bpe"]
