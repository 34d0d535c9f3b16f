"""SentencePiece's model files. The core reads their fields: see binding/protobuf.hpp."""

from array import array
from typing import Any

from .. import _core
from .._errors import UnsupportedFeatureError
from .._fields import pack
from ..components import decoders, normalizers
from ..components.added_token import AddedToken
from ..components.added_vocabulary import AddedVocabulary
from ..components.models import BPE, Model, SentencePieceWords, Unigram
from ..components.models.base import EXTRAS
from ..components.parts import Parts
from ..components.vocabulary import Kind, Vocabulary

# The fields of sentencepiece_model.proto that decide ids or text: number and default.
_Schema = dict[str, tuple[int, int | bytes]]
_TRAINER_SPEC, _NORMALIZER_SPEC, _DENORMALIZER_SPEC = 2, 3, 5
_TRAINER: _Schema = {
    "model_type": (3, 1),
    "treat_whitespace_as_suffix": (24, False),
    "byte_fallback": (35, False),
    "unk_surface": (44, " \u2047 ".encode()),
}
_NORMALIZER: _Schema = {
    "precompiled_charsmap": (2, b""),
    "add_dummy_prefix": (3, True),
    "remove_extra_whitespaces": (4, True),
    "escape_whitespaces": (5, True),
}


def read(content: bytes) -> Parts:
    tokens, offsets, kinds, scores, rest = _core.read_pieces(content)
    # They come last, so a file that is cut between two pieces lacks them.
    if not (kinds and _TRAINER_SPEC in rest and _NORMALIZER_SPEC in rest):
        raise ValueError("it lacks the pieces or the settings of a SentencePiece model: truncated?")
    trainer = _message(rest[_TRAINER_SPEC], _TRAINER)
    spec = _message(rest[_NORMALIZER_SPEC], _NORMALIZER)
    if _message(rest.get(_DENORMALIZER_SPEC, b""), _NORMALIZER)["precompiled_charsmap"]:
        raise UnsupportedFeatureError("SentencePiece's rules of denormalization are not supported")
    if (make := _MODELS.get(trainer["model_type"])) is None:
        raise UnsupportedFeatureError(f"the model type {trainer['model_type']} is not supported")
    vocabulary, has_bytes = Vocabulary(pack(tokens, offsets, kinds)), trainer["byte_fallback"]
    if Kind.UNKNOWN not in kinds and not has_bytes:
        raise ValueError("it has no unknown piece")
    unknown = kinds.index(Kind.UNKNOWN) if Kind.UNKNOWN in kinds else None
    has_prefix, as_suffix = spec["add_dummy_prefix"], trainer["treat_whitespace_as_suffix"]
    squeezes, controls = spec["remove_extra_whitespaces"], vocabulary.of_kind(Kind.CONTROL)
    return Parts(
        make(vocabulary, scores, unknown, has_bytes),
        normalizer=normalizers.SentencePiece(
            spec["precompiled_charsmap"],
            space="▁" if spec["escape_whitespaces"] else " ",
            adds_before=has_prefix and not as_suffix,
            adds_after=has_prefix and as_suffix,
            squeezes=squeezes,
            symbols=list(vocabulary.of_kind(Kind.USER_DEFINED).values()),
        ),
        decoder=decoders.SentencePiece(
            unknown="" if unknown is None else vocabulary.token(unknown),
            unknown_surface=trainer["unk_surface"].decode(),
            has_bytes=has_bytes,
            drops_first_space=has_prefix or squeezes,
            drops_all_first_spaces=squeezes,
        ),
        added=AddedVocabulary.of(
            {number: AddedToken(token, special=True) for number, token in controls.items()}
        ),
        encode_special_tokens=True,
    )


def bpe(vocabulary: Vocabulary, scores: bytes, unknown: int | None, byte_fallback: bool) -> Model:
    """Return the model in which the pair that makes the highest-scoring piece merges first."""
    model = BPE.of_scores(vocabulary, scores, **_settings(vocabulary, unknown, byte_fallback))
    unused = vocabulary.of_kind(Kind.UNUSED).keys()
    if unused and not unused.isdisjoint(model.triples[2::3]):
        raise UnsupportedFeatureError("a BPE model that merges into unused pieces is not supported")
    return model


def _unigram(
    vocabulary: Vocabulary, scores: bytes, unknown: int | None, byte_fallback: bool
) -> Model:
    """A user-defined piece scores a tenth for each byte after its first, so it always wins."""
    singles = array("f", scores)
    for number, token in vocabulary.of_kind(Kind.USER_DEFINED).items():
        singles[number] = 0.1 * (len(token.encode()) - 1)
    rest = {"unk_id": unknown, "byte_fallback": byte_fallback, EXTRAS: {"as_sentencepiece": True}}
    return Unigram.assembled(rest, vocabulary, pack(array("d", singles).tobytes()))


def _words(vocabulary: Vocabulary, _: bytes, unknown: int | None, byte_fallback: bool) -> Model:
    settings = _settings(vocabulary, unknown, byte_fallback)
    return SentencePieceWords.assembled(
        {**settings, "unk_token": settings["unk_token"] or ""}, vocabulary, b""
    )


def _characters(
    vocabulary: Vocabulary, _: bytes, unknown: int | None, byte_fallback: bool
) -> Model:
    return BPE.assembled(_settings(vocabulary, unknown, byte_fallback), vocabulary, pack(b"", b""))


def _settings(vocabulary: Vocabulary, unknown: int | None, byte_fallback: bool) -> dict[str, Any]:
    token = None if unknown is None else vocabulary.token(unknown)
    return {"unk_token": token, "fuse_unk": True, "byte_fallback": byte_fallback}


def _message(content: object, schema: _Schema) -> dict[str, Any]:
    given, fields = _core.read_message(content) if isinstance(content, bytes) else None, {}
    for name, (number, default) in schema.items():
        value = None if given is None else given.get(number, default)
        if not isinstance(value, bytes if isinstance(default, bytes) else int):
            raise ValueError(f"it is not a SentencePiece model: its {name} is of another type")
        fields[name] = bool(value) if isinstance(default, bool) else value
    return fields


_MODELS = {1: _unigram, 2: bpe, 3: _words, 4: _characters}
