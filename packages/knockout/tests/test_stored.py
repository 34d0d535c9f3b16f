"""Every later version has to open stored/. Never edit a sample: add a folder beside it."""

from pathlib import Path

from spoke_knockout import read_counts
from spoke_tokenizers import Tokenizer

STORED = Path(__file__).with_name("stored") / "1"


def test_word_counts_keep_their_values():
    assert read_counts(STORED / "counts.tsv") == {"roué": 2**33, "wheel": 3}


def test_a_fitted_tokenizer_keeps_its_tuple_merge():
    assert Tokenizer.from_file(STORED / "fitted.json").encode("ababc").ids == [0, 1, 4]
