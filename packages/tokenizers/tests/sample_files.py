"""The tokenizer files that the tests make for themselves."""

import base64
import functools
import json
import struct
import tempfile
from pathlib import Path
from typing import Any

from plain_bpe import PlainBpe, train

from spoke_tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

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


def rank_file(model):
    """The same model as tiktoken stores it."""
    return b"".join(
        b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in model.ids.items()
    )


def sentencepiece_file(pieces, model_type, byte_fallback=False):
    """`pieces` are (text, score, type). It is written from the field numbers of the schema."""

    def message(number, content):
        size = len(content)
        return (
            bytes([number << 3 | 2, *([size & 127 | 128, size >> 7] if size > 127 else [size])])
            + content
        )

    entries = [
        message(1, message(1, text.encode()) + struct.pack("<BfBB", 0x15, score, 0x18, kind))
        for text, score, kind in pieces
    ]
    trainer = bytes([0x18, model_type, 0x98, 0x02, byte_fallback])
    return b"".join([*entries, message(2, trainer), message(3, b"")])


CONTROLS = [("<unk>", 0, 2), ("<s>", 0, 3), ("</s>", 0, 3)]
BYTE_PIECES = [(f"<0x{byte:02X}>", 0, 6) for byte in range(256)]
PIECES = [(text, -rank, 1) for rank, text in enumerate(["ab", "▁ab", "bc", "▁", "a", "b", "c"])]


def small_tokenizers():
    """One of each model, which between them have nearly every step."""
    words = {word: index for index, word in enumerate(["[UNK]", "the", "wheel", "##s", ","])}
    bert = Tokenizer(models.WordPiece(words))
    bert.normalizer = normalizers.Sequence([normalizers.BertNormalizer(), normalizers.Nmt()])
    bert.pre_tokenizer, bert.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    bert.post_processor = processors.BertProcessing((",", 4), ("the", 1))
    level = Tokenizer(models.WordLevel(words, "[UNK]"))
    level.pre_tokenizer, level.decoder = pre_tokenizers.Whitespace(), decoders.CTC()
    scores = [(text, float(score)) for text, score, _ in CONTROLS + PIECES + BYTE_PIECES]
    unigram = Tokenizer(models.Unigram(scores, 0, True))
    unigram.normalizer = normalizers.NFKC()
    unigram.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
    unigram.decoder = decoders.Sequence([decoders.Metaspace(), decoders.ByteFallback()])
    made = {"WordPiece": bert, "WordLevel": level, "Unigram": unigram}
    made["BPE"] = load(document(trained_model()))
    tuples = document(trained_model())
    merges = tuples["model"]["merges"]
    merges[::3] = [[*left, right] for left, right in merges[::3]]
    tuples["model"]["tuple_merges_version"] = 1
    made["tuple merges"] = load(tuples)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        path.write_bytes(rank_file(trained_model()))
        for name in "cl100k_base", "o200k_base":
            made[name] = Tokenizer.from_tiktoken(path, name, {END: 999})
        for name, kind in ("pieces by score", 1), ("pieces by merging", 2):
            pieces = [*CONTROLS, *BYTE_PIECES, *PIECES, ("<x>", 0, 4)]
            path.write_bytes(sentencepiece_file(pieces, kind, byte_fallback=True))
            made[name] = Tokenizer.from_sentencepiece(path)
    return made
