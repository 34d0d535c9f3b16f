"""tokenizer.json, and an exact form of it that also holds what other formats bring."""

import contextlib
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

from .. import _core
from .._added_token import AddedToken
from .._added_vocabulary import AddedVocabulary
from .._checks import Count, checked, member
from .._component import Json
from .._component import read as read_component
from .._errors import TokenizerFileError, UnsupportedFeatureError
from .._files import parse_json
from .._lengths import Padding, Truncation
from .._parts import Parts
from ..decoders import Decoder
from ..models import Model
from ..normalizers import Normalizer
from ..pre_tokenizers import PreTokenizer
from ..processors import PostProcessor

_MERGES_KEY = re.compile(rb'"merges"[ \t\r\n]*:[ \t\r\n]*(?=\[)')
_TAKEN = "the merges have been taken out"
_STEPS = {
    "normalizer": Normalizer,
    "pre_tokenizer": PreTokenizer,
    "post_processor": PostProcessor,
    "decoder": Decoder,
}


def read(content: bytes | str) -> Parts:
    document = _parse(content.encode() if isinstance(content, str) else content)
    model, stated = _read_model(document), _read_added(document)
    added, _ = AddedVocabulary().extended((token for _, token in stated), model._vocabulary)
    parts = read_parts(document, model, added)
    for number, token in stated:
        if (given := added.ids.get(token.content, number)) != number:
            cause = "as in tokenizers, ids follow from the vocabulary and the order of added tokens"
            message = f"the added token {token.content!r} has the id {given}, not {number}: {cause}"
            warnings.warn(message, stacklevel=4)
            break
    return parts


def read_exact(content: bytes) -> Parts:
    document = parse_json(content)
    return read_parts(document, _read_model(document))


def read_parts(document: Json, model: Model, added: AddedVocabulary | None = None) -> Parts:
    """Without `added`, the added tokens have the ids that the document gives them."""
    parts: dict[str, Any] = {}
    for key, kind in _STEPS.items():
        if document.get(key) is not None:
            with _within(key):
                parts[key] = read_component(kind, document[key])
    for key, read_lengths in ("truncation", Truncation.from_json), ("padding", Padding.from_json):
        if document.get(key) is not None:
            with _within(key):
                parts[key] = read_lengths(document[key])
    return Parts(
        model,
        added=added or AddedVocabulary.of(dict(_read_added(document))),
        encode_special_tokens=member(document, "encode_special_tokens", bool, False),
        replaces_surrogates=member(document, "replaces_surrogates", bool, False),
        **parts,
    )


def describe(parts: Parts, model: Json) -> Json:
    tokens = sorted(parts.added.tokens.items())
    steps = {key: getattr(parts, key) for key in _STEPS}
    return {
        "version": "1.0",
        "truncation": parts.truncation and parts.truncation.json(),
        "padding": parts.padding and parts.padding.json(),
        "added_tokens": [{"id": number, **token.__getstate__()} for number, token in tokens],
        **{key: None if step is None else step._json() for key, step in steps.items()},
        "model": model,
    }


def write_exact(parts: Parts, model: Json | None = None) -> str:
    document = describe(parts, model or parts.model._json())
    document["encode_special_tokens"] = parts.encode_special_tokens
    document["replaces_surrogates"] = parts.replaces_surrogates
    return json.dumps(document)


def _read_model(document: Json) -> Model:
    if (version := member(document, "version", str, "1.0")) != "1.0":
        raise UnsupportedFeatureError(f"the version {version!r:.60} is not supported")
    fields = member(document, "model", dict, None)
    if fields is None:
        raise ValueError("model is missing, so it is not a tokenizer.json")
    with _within("model"):
        return read_component(Model, fields)


def _read_added(document: Json) -> list[tuple[int, AddedToken]]:
    tokens = []
    for index, entry in enumerate(member(document, "added_tokens", list, [])):
        with _within(f"added_tokens[{index}]"):
            tokens.append((member(entry, "id", Count), AddedToken._from_json(entry)))
    return tokens


@contextlib.contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        kind = type(error) if isinstance(error, TokenizerFileError) else ValueError
        raise kind(f"{place}: {error}") from error


def _parse(content: bytes) -> Json:
    """The merges are left as text, for the core to read in place."""
    key = _MERGES_KEY.search(content)
    start = key.end() if key else len(content)
    merges = memoryview(content)[start:]
    if size := _core.measure_merges(merges):
        rest = b"".join([content[:start], json.dumps(_TAKEN).encode(), merges[size:]])
        document = parse_json(rest, _as_the_reference_reads)
        if member(member(document, "model", dict, {}), "merges", object, None) == _TAKEN:
            return {**document, "model": {**document["model"], "merges": merges[:size]}}
    return dict(checked(parse_json(content, _as_the_reference_reads), dict, "the top level"))


def _as_the_reference_reads(number: str) -> float:
    """`tokenizers` rounds the digits, then divides them by a power of ten. That can be off by one
    in the last bit, which decides between Unigram paths of equal score."""
    whole, _, fraction = number.partition(".")
    if len(number) > 21 or not fraction.isdigit():
        return float(number)
    return float(whole + fraction) / 10.0 ** len(fraction)
