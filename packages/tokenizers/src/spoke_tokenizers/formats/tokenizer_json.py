"""tokenizer.json, and an exact form of it that also holds what other formats bring."""

import contextlib
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

from .. import _core
from .._checks import Count, Json, checked, member
from .._errors import TokenizerFileError, UnsupportedFeatureError
from .._files import parse_json
from ..components import decoders, models, normalizers, pre_tokenizers, processors
from ..components.added_token import AddedToken
from ..components.added_vocabulary import AddedVocabulary
from ..components.base import Kinds
from ..components.models import Model
from ..components.parts import Parts
from ..encoding.lengths import Padding, Truncation

_TAKEN = "it has been taken out"
STEPS: dict[str, Kinds[Any]] = {
    "normalizer": normalizers.KINDS,
    "pre_tokenizer": pre_tokenizers.KINDS,
    "post_processor": processors.KINDS,
    "decoder": decoders.KINDS,
}
# The arrays of a model that the core reads in place, and what gives the size of each.
_LARGE = {"merges": _core.measure_merges, "vocab": _core.measure_scored_tokens}
_LARGE_KEY = re.compile(rb'"(merges|vocab)"[ \t\r\n]*:[ \t\r\n]*(?=\[)')


def read(content: bytes | str) -> Parts:
    document = _parse(content.encode() if isinstance(content, str) else content)
    model, stated = _read_model(document), _read_added(document)
    added, _ = AddedVocabulary().extended((token for _, token in stated), model.vocabulary)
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
    for key, kind in STEPS.items():
        if document.get(key) is not None:
            with _within(key):
                parts[key] = kind.read(document[key])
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


def head(parts: Parts) -> Json:
    tokens = sorted(parts.added.tokens.items())
    return {
        "version": "1.0",
        "truncation": parts.truncation and parts.truncation.json(),
        "padding": parts.padding and parts.padding.json(),
        "added_tokens": [{"id": number, **token.__getstate__()} for number, token in tokens],
    }


def describe(parts: Parts, model: Json) -> Json:
    steps = {key: getattr(parts, key) for key in STEPS}
    written = {key: None if step is None else step.to_json() for key, step in steps.items()}
    return {**head(parts), **written, "model": model}


def write_exact(parts: Parts, model: Json | None = None) -> str:
    document = describe(parts, model or parts.model.to_json())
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
        return models.KINDS.read(fields)


def _read_added(document: Json) -> list[tuple[int, AddedToken]]:
    tokens = []
    for index, entry in enumerate(member(document, "added_tokens", list, [])):
        with _within(f"added_tokens[{index}]"):
            tokens.append((member(entry, "id", Count), AddedToken.from_json(entry)))
    return tokens


@contextlib.contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        kind = type(error) if isinstance(error, TokenizerFileError) else ValueError
        raise kind(f"{place}: {error}") from error


def _parse(content: bytes) -> Json:
    """The largest array is left as text, for the core to read in place."""
    if key := _LARGE_KEY.search(content):
        name, array = key[1].decode(), memoryview(content)[key.end() :]
        if size := _LARGE[name](array):
            rest = b"".join([content[: key.end()], json.dumps(_TAKEN).encode(), array[size:]])
            document = parse_json(rest, _core.read_score)
            if member(member(document, "model", dict, {}), name, object, None) == _TAKEN:
                return {**document, "model": {**document["model"], name: array[:size]}}
    return dict(checked(parse_json(content, _core.read_score), dict, "the top level"))
