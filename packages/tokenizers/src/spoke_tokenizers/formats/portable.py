"""Writes a tokenizer.json that `tokenizers` reads, and says where its ids would differ."""

import dataclasses
import json

from ..components import decoders, normalizers, pre_tokenizers
from ..components.added_token import AddedToken
from ..components.models import SentencePieceWords
from ..components.models.base import EXTRAS
from ..components.parts import Parts
from ..components.vocabulary import Kind
from ..patterns.known import SPACES
from ..patterns.regex import Regex
from .tokenizer_json import describe


def write(parts: Parts, pretty: bool) -> tuple[str, list[str]]:
    model = parts.model.to_json()
    extras = model.pop(EXTRAS, {})
    vocabulary = parts.model.vocabulary
    whole = [
        AddedToken(token, normalized=False)
        for token, kind in zip(vocabulary.tokens, vocabulary.kinds, strict=True)
        if kind == Kind.USER_DEFINED
    ]
    rules = getattr(parts.normalizer, "precompiled_charsmap", None)
    is_sentencepiece = isinstance(parts.normalizer, normalizers.SentencePiece)
    is_words = isinstance(parts.model, SentencePieceWords)
    if is_words:
        model = {"type": "WordLevel", "vocab": model["vocab"], "unk_token": model["unk_token"]}
        words = pre_tokenizers.Split("▁", "merged_with_next")
        parts = dataclasses.replace(parts, pre_tokenizer=words)
    changes = {
        "it gives each unknown word an unknown token of its own": is_words,
        "it matches special tokens in text, unless `encode_special_tokens` is set after loading": (
            parts.encode_special_tokens and parts.added.special
        ),
        "it adds a space after each user-defined symbol": whole,
        "it ranks merges of equal score by their order, not by their place in the text": (
            "tied" in extras
        ),
        "it adds scores more precisely, which decides between near ties": (
            "as_sentencepiece" in extras
        ),
        "it applies the normalization rules by grapheme, which differs for combining marks": (
            is_sentencepiece and rules
        ),
        "it cannot put the space after a text": getattr(parts.normalizer, "adds_after", False),
    }
    parts = dataclasses.replace(
        parts,
        normalizer=_normalizer(parts.normalizer),
        decoder=_decoder(parts.decoder),
        added=parts.added.extended(whole, vocabulary)[0],
    )
    layout: dict[str, object] = {"indent": 2} if pretty else {"separators": (",", ":")}
    text = json.dumps(describe(parts, model), ensure_ascii=False, **layout)  # type: ignore[arg-type]
    return text, [change for change, applies in changes.items() if applies]


def _normalizer(given: normalizers.Normalizer | None) -> normalizers.Normalizer | None:
    if isinstance(given, normalizers.Sequence):
        return normalizers.Sequence([_normalizer(each) or each for each in given])
    if not isinstance(given, normalizers.SentencePiece):
        return given
    steps: list[normalizers.Normalizer] = []
    if given.precompiled_charsmap:
        steps.append(normalizers.Precompiled(given.precompiled_charsmap))
    if given.squeezes:
        # Strip takes any whitespace, and only the rules make all of that spaces.
        ends = normalizers.Replace(Regex(r"\A +| +\z"), "")
        steps.append(normalizers.Strip() if given.precompiled_charsmap else ends)
        steps.append(normalizers.Replace(Regex(SPACES), " "))
    if given.adds_before:
        steps.append(normalizers.Prepend(given.space))
    return normalizers.Sequence([*steps, normalizers.Replace(" ", given.space)])


def _decoder(given: decoders.Decoder | None) -> decoders.Decoder | None:
    if isinstance(given, decoders.Sequence):
        return decoders.Sequence([_decoder(each) or each for each in given])
    if not isinstance(given, decoders.SentencePiece):
        return given
    steps = [decoders.Replace("▁", " "), *[decoders.ByteFallback()] * given.has_bytes]
    strip = decoders.Strip(" ", left=int(given.drops_first_space))
    return decoders.Sequence([*steps, decoders.Fuse(), strip])
