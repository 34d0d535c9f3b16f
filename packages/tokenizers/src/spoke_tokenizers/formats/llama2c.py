"""The tokenizer.bin of llama2.c: the longest token's size, then each token's score, size and bytes.

ExecuTorch's variant starts with three more numbers: how many tokens there are, and two ids.
"""

import itertools
import math
import operator
import re
import struct
from array import array
from collections.abc import Sequence

from ..compile.plan import Plan
from ..components import decoders, normalizers
from ..components.added_token import AddedToken
from ..components.added_vocabulary import AddedVocabulary
from ..components.models import BPE
from ..components.parts import Parts
from ..components.vocabulary import Kind, Vocabulary
from .sentencepiece import bpe

_ENTRY = struct.Struct("<fI")
# llama2.c takes ids 1 and 2 to start and end a text, and the next 256 to be the bytes.
_FIRST_BYTE = 3
_PROBES = ("Hello world", " a  b ", "1234, x\ty\n", "Ünï ﬁ 车轮 🙂", "a▁b")


def read(content: bytes) -> Parts:
    tokens, scores = _entries(content)
    tokens[1:_FIRST_BYTE] = [token.strip("\n") for token in tokens[1:_FIRST_BYTE]]
    kinds = [Kind.BYTE if re.fullmatch("<0x[0-9A-F]{2}>", each) else Kind.NORMAL for each in tokens]
    kinds[:_FIRST_BYTE] = Kind.UNKNOWN, Kind.CONTROL, Kind.CONTROL
    if kinds.count(Kind.BYTE) != 256:
        raise ValueError("it does not have the 256 byte tokens of a llama2.c file")
    steps = [decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", left=1)]
    return Parts(
        bpe(
            Vocabulary.of_tokens(list(tokens), kinds),
            array("f", scores).tobytes(),
            0,
            byte_fallback=True,
        ),
        normalizer=normalizers.Prepend(" "),
        decoder=decoders.Sequence(steps),
        added=AddedVocabulary.of({i: AddedToken(tokens[i], special=True) for i in (1, 2)}),
        encode_special_tokens=True,
    )


def write(plan: Plan) -> tuple[bytes, list[str]]:
    model = plan.parts.model
    vocabulary = model.vocabulary
    if isinstance(model, BPE) and model.has_tuples:
        raise ValueError("llama2.c cannot hold tuple merges")
    if not (isinstance(model, BPE) and model.byte_fallback) or None in vocabulary.tokens:
        raise ValueError("llama2.c can only hold a BPE model with byte fallback, such as Llama 2's")
    tokens = [str(token).replace("▁", " ").encode() for token in vocabulary.tokens]
    tokens[1:_FIRST_BYTE] = [b"\n%s\n" % token for token in tokens[1:_FIRST_BYTE]]
    pairs = zip(model.scores or _scores_from_ranks(model), tokens, strict=True)
    entries = (_ENTRY.pack(score, len(token)) + token for score, token in pairs)
    content = struct.pack("<I", max(map(len, tokens))) + b"".join(entries)
    changes = _differing_text(plan, Plan(read(content)))
    if vocabulary.byte_ids() != list(range(_FIRST_BYTE, _FIRST_BYTE + 256)):
        changes.append("it takes the ids from 3 to 258 to be the bytes, and here they are not")
    return content, changes


def _entries(content: bytes) -> tuple[list[str], list[float]]:
    # In the plain layout, these four bytes are the start of the first token.
    has_count = int.from_bytes(content[12:16], "little") < 1 << 16
    position = 16 if has_count else 4
    longest = int.from_bytes(content[position - 4 : position], "little")
    tokens, scores = list[str](), []
    while position + _ENTRY.size <= len(content):
        score, size = _ENTRY.unpack_from(content, position)
        if not (0 < size <= longest < 1 << 16 and math.isfinite(score)):
            raise ValueError(f"it is not a llama2.c file, or it is damaged at token {len(tokens)}")
        position += _ENTRY.size + size
        tokens.append(content[position - size : position].decode(errors="replace"))
        scores.append(score)
    count = int.from_bytes(content[:4], "little") if has_count else len(tokens)
    if position != len(content) or count != len(tokens) or count < _FIRST_BYTE:
        raise ValueError("it is not a llama2.c file, or it is truncated")
    return tokens, scores


def _scores_from_ranks(model: BPE) -> Sequence[float]:
    results = model.triples[2::3]
    ranks = itertools.accumulate(not tied for tied in model.tied or bytes(len(results)))
    best = dict(reversed(list(zip(results, ranks, strict=True))))
    return [-float(best.get(number, 10**9)) for number in range(model.vocabulary.id_count)]


def _differing_text(original: Plan, converted: Plan) -> list[str]:
    """The format has no settings, so what is lost shows in probes, and in the tokens themselves."""
    spelled = (str(token).replace("▁", " ") for token in original.parts.model.vocabulary.tokens)
    texts = (*_PROBES[:-1], *(f"a{each.text}b" for each in original.added.values()), *spelled)
    for text in *texts, _PROBES[-1]:
        ids = (plan.native.encode_all((text,), 1, False)[0] for plan in (original, converted))
        if operator.ne(*ids):
            return [f"it gives other ids for {text!r}"]
    return []
