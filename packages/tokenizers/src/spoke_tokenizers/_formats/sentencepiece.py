"""SentencePiece's model files."""

import functools
import math
from array import array
from collections.abc import Sequence
from typing import Any

from .. import decoders, normalizers
from .._added_token import AddedToken
from .._added_vocabulary import AddedVocabulary
from .._errors import UnsupportedFeatureError
from .._fields import pack
from .._parts import Parts
from .._vocabulary import Kind, Vocabulary
from ..models import BPE, Model, Unigram
from ..models._base import EXTRAS

_UNIGRAM, _BPE = 1, 2
# The fields of sentencepiece_model.proto that decide ids or text: number, type and default.
_SCHEMA: dict[str, dict[str, tuple[int, str, str]]] = {
    "Piece": {"piece": (1, "bytes", ""), "score": (2, "float", "0"), "type": (3, "int32", "1")},
    "Trainer": {
        "model_type": (3, "int32", "1"),
        "treat_whitespace_as_suffix": (24, "bool", "false"),
        "byte_fallback": (35, "bool", "false"),
        "unk_surface": (44, "bytes", r" \342\201\207 "),
    },
    "Normalizer": {
        "precompiled_charsmap": (2, "bytes", ""),
        "add_dummy_prefix": (3, "bool", "true"),
        "remove_extra_whitespaces": (4, "bool", "true"),
        "escape_whitespaces": (5, "bool", "true"),
    },
    "Model": {
        "pieces": (1, "Piece", ""),
        "trainer_spec": (2, "Trainer", ""),
        "normalizer_spec": (3, "Normalizer", ""),
        "denormalizer_spec": (5, "Normalizer", ""),
    },
}


def read(content: bytes) -> Parts:
    proto = _parse(content)
    trainer, spec = proto.trainer_spec, proto.normalizer_spec
    if trainer.model_type not in (_UNIGRAM, _BPE):
        raise UnsupportedFeatureError("SentencePiece's word and character models are not supported")
    if proto.denormalizer_spec.precompiled_charsmap:
        raise UnsupportedFeatureError("SentencePiece's rules of denormalization are not supported")
    tokens = [piece.piece.decode() for piece in proto.pieces]
    kinds = [piece.type for piece in proto.pieces]
    scores = [piece.score for piece in proto.pieces]
    if not (
        all(tokens) and set(kinds) <= set(Kind) - {Kind.ABSENT} and all(map(math.isfinite, scores))
    ):
        raise ValueError("a piece is empty, or has no type or no finite score")
    if Kind.UNKNOWN not in kinds and not trainer.byte_fallback:
        raise ValueError("it has no unknown piece")
    unknown = kinds.index(Kind.UNKNOWN) if Kind.UNKNOWN in kinds else None
    make = _unigram if trainer.model_type == _UNIGRAM else bpe
    of_kind = {
        kind: [i for i, each in enumerate(kinds) if each == kind]
        for kind in (Kind.USER_DEFINED, Kind.CONTROL)
    }
    as_suffix = trainer.treat_whitespace_as_suffix
    return Parts(
        make(Vocabulary.of_tokens(tokens, kinds), scores, unknown, trainer.byte_fallback),
        normalizer=normalizers._SentencePiece(
            spec.precompiled_charsmap,
            space="▁" if spec.escape_whitespaces else " ",
            adds_before=spec.add_dummy_prefix and not as_suffix,
            adds_after=spec.add_dummy_prefix and as_suffix,
            squeezes=spec.remove_extra_whitespaces,
            symbols=[tokens[number] for number in of_kind[Kind.USER_DEFINED]],
        ),
        decoder=decoders._SentencePiece(
            unknown="" if unknown is None else tokens[unknown],
            unknown_surface=trainer.unk_surface.decode(),
            has_bytes=trainer.byte_fallback,
            drops_first_space=spec.add_dummy_prefix or spec.remove_extra_whitespaces,
            drops_all_first_spaces=spec.remove_extra_whitespaces,
        ),
        added=AddedVocabulary.of(
            {number: AddedToken(tokens[number], special=True) for number in of_kind[Kind.CONTROL]}
        ),
        encode_special_tokens=True,
    )


def bpe(
    vocabulary: Vocabulary, scores: Sequence[float], unknown: int | None, byte_fallback: bool
) -> Model:
    """Return the model in which the pair that makes the highest-scoring piece merges first."""
    kinds = vocabulary.kinds
    merged = (Kind.NORMAL, Kind.UNUSED)
    model = BPE._of_scores(
        vocabulary,
        {number: score for number, score in enumerate(scores) if kinds[number] in merged},
        unk_token=None if unknown is None else vocabulary.tokens[unknown],
        fuse_unk=True,
        byte_fallback=byte_fallback,
    )
    if any(kinds[number] == Kind.UNUSED for number in model._triples[2::3]):
        raise UnsupportedFeatureError("a BPE model that merges into unused pieces is not supported")
    model._scores = scores
    return model


def _unigram(
    vocabulary: Vocabulary, scores: Sequence[float], unknown: int | None, byte_fallback: bool
) -> Model:
    """A user-defined piece scores a tenth for each byte after its first, so it always wins."""
    pieces = zip(vocabulary.tokens, vocabulary.kinds, scores, strict=True)
    singles = array(
        "f",
        (
            0.1 * (len(str(token).encode()) - 1) if kind == Kind.USER_DEFINED else score
            for token, kind, score in pieces
        ),
    )
    rest = {"unk_id": unknown, "byte_fallback": byte_fallback, EXTRAS: {"as_sentencepiece": True}}
    return Unigram._assembled(rest, vocabulary, pack(array("d", singles).tobytes()))


def _parse(content: bytes) -> Any:
    from google.protobuf.message import DecodeError

    try:
        proto = _message_class().FromString(content)
    except DecodeError:
        raise ValueError("it is not a SentencePiece model, or it is truncated") from None
    # They come last, so a file that is cut between two pieces lacks them.
    if not (proto.pieces and proto.HasField("trainer_spec") and proto.HasField("normalizer_spec")):
        raise ValueError("it lacks the pieces or the settings of a SentencePiece model: truncated?")
    return proto


@functools.cache
def _message_class() -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="sentencepiece.proto", syntax="proto2")
    for name, fields in _SCHEMA.items():
        message = file.message_type.add(name=name)
        for key, (number, kind, default) in fields.items():
            label = kinds.LABEL_REPEATED if key == "pieces" else kinds.LABEL_OPTIONAL
            field = message.field.add(name=key, number=number, label=label)
            if kind in _SCHEMA:
                field.type, field.type_name = kinds.TYPE_MESSAGE, f".{kind}"
            else:
                field.type, field.default_value = getattr(kinds, f"TYPE_{kind.upper()}"), default
    pool: Any = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))
