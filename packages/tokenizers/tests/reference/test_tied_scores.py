"""Pieces of a SentencePiece BPE model that share a score merge as in sentencepiece."""

import random

import pytest
from sample_files import CONTROLS, sentencepiece_file

from spoke_tokenizers import Tokenizer

sentencepiece = pytest.importorskip("sentencepiece")


@pytest.mark.parametrize("scores", [1, 3, 40])
def test_the_leftmost_of_equal_merges_is_made(tmp_path, scores):
    generator, path = random.Random(scores), tmp_path / "tied.model"
    for _ in range(20):
        words = ["".join(generator.choices("abc", k=generator.randint(2, 5))) for _ in range(70)]
        pieces = [(each, -generator.randrange(scores), 1) for each in dict.fromkeys(words)]
        letters = [(each, -99, 1) for each in "▁abc"]
        path.write_bytes(sentencepiece_file([*CONTROLS, *pieces, *letters], 2))
        ours = Tokenizer.from_sentencepiece(path)
        theirs = sentencepiece.SentencePieceProcessor(model_file=str(path))
        for size in range(1, 90):
            word = "".join(generator.choices("abc", k=size))
            assert ours.encode(word, add_special_tokens=False).ids == theirs.encode(word), word
