"""Added tokens: their ids, their flags and the vocabulary that they extend."""

from typing import Any

import pytest
import sample_files
from plain_bpe import PlainBpe
from sample_files import END, load

from spoke_tokenizers import AddedToken, Tokenizer


@pytest.fixture
def document() -> dict[str, Any]:
    """Bytes, then END as id 256."""
    return sample_files.document(PlainBpe([]))


@pytest.fixture
def tokenizer(document: dict[str, Any]) -> Tokenizer:
    return load(document)


@pytest.mark.parametrize(
    ("tokens", "text", "ids"),
    [
        (["ab", "abc", "bcd"], "abcd ab", [258, 100, 32, 257]),
        (["ab", AddedToken("bc", normalized=False)], "abc", [97, 258]),
        ([AddedToken("ab", single_word=True)], "ab.ab_", [257, 46, 97, 98, 95]),
        ([AddedToken("ab", single_word=True)], "éab", [0xC3, 0xA9, 97, 98]),
        ([AddedToken("ab", lstrip=True)], "x \u3000ab ", [120, 257, 32]),
        ([AddedToken("ab", rstrip=True)], " ab\n\xa0x", [32, 257, 120]),
        ([AddedToken("ab", lstrip=True, rstrip=True)], "ab  ab", [257, 257]),
        (["车轮"], "a车轮", [97, 257]),
    ],
    ids=[
        "leftmost then longest",
        "verbatim before normalized",
        "single word",
        "single word after a wide letter",
        "lstrip",
        "rstrip",
        "shared whitespace",
        "wide",
    ],
)
def test_matching(
    tokenizer: Tokenizer, tokens: list[str | AddedToken], text: str, ids: list[int]
) -> None:
    assert tokenizer.add_tokens(tokens) == len(tokens)
    assert tokenizer.encode(text).ids == ids
    assert tokenizer.encode_ids([text])[0].tolist() == ids


def test_flags_come_from_the_file(document: dict[str, Any]) -> None:
    document["added_tokens"][0].update(lstrip=True, special=False)
    tokenizer = load(document)
    assert tokenizer.encode(f"a  {END} ").tokens == ["a", f"  {END}", "Ġ"]
    assert tokenizer.decode([256]) == END
    assert tokenizer.get_added_tokens_decoder() == {
        256: AddedToken(END, lstrip=True, normalized=False)
    }


def test_only_special_tokens_are_skipped(tokenizer: Tokenizer) -> None:
    tokenizer.add_tokens(["<plain>"])
    tokenizer.add_special_tokens([AddedToken("<special>")])
    assert tokenizer.decode([257, 258]) == "<plain>"
    assert tokenizer.decode([257, 258], skip_special_tokens=False) == "<plain><special>"
    assert not tokenizer.get_added_tokens_decoder()[258].normalized


def test_known_token_keeps_its_id(tokenizer: Tokenizer) -> None:
    assert tokenizer.add_tokens(["a", "new", "new", ""]) == 2
    assert tokenizer.add_tokens(["new"]) == 0
    assert [tokenizer.token_to_id(token) for token in ("a", "new", "old")] == [97, 257, None]
    assert [tokenizer.id_to_token(key) for key in (32, 257, 258)] == ["Ġ", "new", None]
    assert tokenizer.get_vocab_size() == len(tokenizer.get_vocab()) == 258
    assert tokenizer.get_vocab_size(False) == len(tokenizer.get_vocab(False)) == 256


def test_failed_addition_changes_nothing(tokenizer: Tokenizer) -> None:
    with pytest.raises(UnicodeEncodeError):
        tokenizer.add_tokens(["good", "\ud800"])
    assert tokenizer.token_to_id("good") is None


def test_encoding_is_not_changed_by_later_tokens(tokenizer: Tokenizer) -> None:
    encoding = tokenizer.encode("ab")
    tokenizer.add_tokens(["ab"])
    assert encoding.tokens == ["a", "b"]
