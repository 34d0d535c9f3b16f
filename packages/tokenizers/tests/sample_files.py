"""The tokenizer.json documents that the tests make for themselves."""

import functools
import itertools
import json
from typing import Any

from plain_bpe import BYTES, PlainBpe, train

from spoke_tokenizers import Tokenizer

END = "<|end|>"
CORPUS = (
    "The wheelwright's apprentice said they'll true the wheel, then the other wheels.\n"
    "We're counting 1024 spokes, 2048 nipples and 36 rims; it isn't an internationalization.\n"
    "def tension(spokes):\n        return sum(spokes) / len(spokes)  # ----------------\n"
    "车轮有三十六根辐条，车轮转得很快。 車輪のスポーク。 Колесо и спицы. Déjà vu 🙂🙂 aaaaaaaa\n"
)


def spell(token: bytes) -> str:
    hidden = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
    return "".join(chr(256 + hidden.index(byte) if byte in hidden else byte) for byte in token)


@functools.cache
def trained_model() -> PlainBpe:
    return PlainBpe(train(CORPUS, merge_count=150))


def boundary_model(characters: str) -> PlainBpe:
    """Merges any two of `characters`, so that a wrong split between them changes the ids."""
    encoded = [character.encode() for character in characters]
    inner = [
        (whole[:size], BYTES[whole[size]]) for whole in encoded for size in range(1, len(whole))
    ]
    return PlainBpe([*dict.fromkeys(inner), *itertools.product(encoded, repeat=2)])


def document(model: PlainBpe) -> dict[str, Any]:
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {
        "version": "1.0",
        "added_tokens": [{"id": len(model.ids), "content": END, "special": True, **flags}],
        "normalizer": None,
        "pre_tokenizer": dict(byte_level),
        "post_processor": dict(byte_level),
        "decoder": dict(byte_level),
        "model": {
            "type": "BPE",
            "vocab": {spell(token): token_id for token, token_id in model.ids.items()},
            "merges": [[spell(left), spell(right)] for left, right in model.merges],
        },
    }


def load(contents: dict[str, Any]) -> Tokenizer:
    return Tokenizer.from_str(json.dumps(contents))
