"""The core checks its tables itself, since C callers do not come through the Python reader."""

from array import array
from collections.abc import Iterable
from typing import Any

import pytest

from spoke_tokenizers import _core


def packed(numbers: Iterable[int]) -> bytes:
    return array("I", numbers).tobytes()


TABLES: dict[str, Any] = {
    "token_bytes": bytes(range(256)) + b"ab",
    "token_offsets": packed([*range(257), 258]),
    "byte_ids": packed(range(256)),
    "merges": packed([97, 98, 256]),
    "split": _core.SPLIT_GPT2,
    "add_prefix_space": False,
}


def test_sound_tables_encode() -> None:
    assert _core.Tokenizer(**TABLES).encode("abc").tolist() == [256, 99]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        pytest.param("token_offsets", b"", "offsets", id="no offsets"),
        pytest.param("token_offsets", packed([0, 259]), "offsets", id="offset past the end"),
        pytest.param("token_offsets", packed([0, 900, 1]), "offsets", id="falling offset"),
        pytest.param("byte_ids", packed(range(255)), "256 byte ids", id="few byte ids"),
        pytest.param("byte_ids", packed([900] * 256), "id of byte 0", id="unknown byte id"),
        pytest.param("merges", packed([97, 98]), "middle of an item", id="partial merge"),
        pytest.param("merges", packed([97, 98, 257]), "uses id 257", id="unknown merge id"),
        pytest.param("split", 9, "no split pattern 9", id="unknown pattern"),
    ],
)
def test_unsound_tables_are_refused(name: str, value: object, cause: str) -> None:
    with pytest.raises(ValueError, match=cause):
        _core.Tokenizer(**{**TABLES, name: value})


@pytest.mark.parametrize(("content", "token_id"), [("", 300), ("x", _core.ID_LIMIT)])
def test_unsound_added_token_is_refused(content: str, token_id: int) -> None:
    with pytest.raises(ValueError, match="an added token needs"):
        _core.Tokenizer(**TABLES).with_added_tokens([(content, b"", token_id, 0)])
