"""Every hot path once, in this process: quick enough for an emulated old CPU."""

import pytest
from plain_bpe import PlainBpe
from sample_files import CORPUS, END

from spoke_tokenizers import Tokenizer

TEXTS = {
    "mixed scripts": CORPUS,
    "wide whitespace": "a\u3000\u3000b \u00a0c\u2028 ½ ٣",
    "long word that is cut": "车轮有三十六根辐条" * 12,
    "long word that is scanned": "a" * 40,
    "long word on the heap": "-" * 200,
}


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_new_and_cached_words_follow_the_rules(
    tokenizer: Tokenizer, plain: PlainBpe, text: str
) -> None:
    expected = plain.encode(text)
    assert tokenizer.encode(text).ids == expected
    assert tokenizer.encode(text).ids == expected
    assert tokenizer.decode(expected) == text


def test_added_token_is_found_and_skipped(tokenizer: Tokenizer, plain: PlainBpe) -> None:
    ids = tokenizer.encode(f"the{END} wheel").ids
    assert ids == [*plain.encode("the"), len(plain.ids), *plain.encode(" wheel")]
    assert tokenizer.decode(ids) == "the wheel"


def test_batch_runs_on_two_threads(tokenizer: Tokenizer, plain: PlainBpe) -> None:
    expected = plain.encode(CORPUS)
    ids, starts = tokenizer.encode_ids([CORPUS] * 1000, threads=2)
    assert ids.tolist() == expected * 1000
    assert starts.tolist() == [index * len(expected) for index in range(1001)]
