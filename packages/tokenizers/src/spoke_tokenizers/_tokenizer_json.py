"""Reads tokenizer.json, and refuses whatever would change the ids if it were ignored."""

import json
from collections.abc import Collection
from typing import Any, TypeVar

from . import _core
from ._added_token import AddedToken
from ._description import Description
from ._errors import TokenizerFileError, UnsupportedFeatureError

T = TypeVar("T")

_JSON_TYPES = {
    bool: "true or false",
    int: "an integer",
    str: "a string",
    list: "an array",
    dict: "an object",
}
_STEPS = ("normalizer", "pre_tokenizer", "model", "post_processor", "decoder")
_TOP_LEVEL = ("version", "truncation", "padding", "added_tokens", *_STEPS)
_ADDED_TOKEN_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")
_BYTE_LEVEL_OPTIONS = ("type", "add_prefix_space", "trim_offsets", "use_regex")
_UNSUPPORTED_BPE_OPTIONS = (
    "dropout",
    "continuing_subword_prefix",
    "end_of_word_suffix",
    "ignore_merges",
)
# These act on characters that have no token, and lowering insists on a token for every byte.
_UNREACHABLE_BPE_OPTIONS = ("unk_token", "fuse_unk", "byte_fallback")


class _Object:
    """A JSON object that knows its place in the file, for error messages."""

    def __init__(self, value: object, place: str) -> None:
        if not isinstance(value, dict):
            raise TokenizerFileError(f"{place or 'the top level'} must be an object")
        self.fields: dict[str, Any] = value
        self.prefix = f"{place}." if place else ""

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        value = self.fields.get(key, default)
        if value is None:
            raise TokenizerFileError(f"{self.prefix}{key} is missing")
        if type(value) is not kind:
            raise TokenizerFileError(f"{self.prefix}{key} must be {_JSON_TYPES[kind]}")
        return value

    def refuse(self, key: str) -> UnsupportedFeatureError:
        value = self.fields.get(key)
        if isinstance(value, dict):
            shown = f" {value['type']}" if "type" in value else ""
        else:
            shown = f" = {json.dumps(value):.60}"
        return UnsupportedFeatureError(f"{self.prefix}{key}{shown} is not supported")

    def allow_only(self, keys: Collection[str]) -> None:
        for key in self.fields:
            if key not in keys:
                raise self.refuse(key)


def read(document: str | bytes) -> Description:
    root = _Object(_parse(document), "")
    model = _Object(root.get("model", dict), "model")
    # Files from before models had a type are told apart by their fields.
    if model.fields.get("type", "BPE" if "merges" in model.fields else None) != "BPE":
        raise _refuse_model(root, model)
    root.allow_only(_TOP_LEVEL)
    if root.get("version", str, "1.0") != "1.0":
        raise root.refuse("version")
    for key in ("normalizer", "truncation", "padding"):
        if root.fields.get(key) is not None:
            raise root.refuse(key)

    pre_tokenizer = _byte_level(root, "pre_tokenizer")
    # As a post-processor, ByteLevel changes only offsets.
    if root.fields.get("post_processor") is not None:
        _byte_level(root, "post_processor")
    _byte_level(root, "decoder")
    _check_bpe_options(model)

    use_regex = pre_tokenizer.get("use_regex", bool, True)
    return Description(
        vocab=model.get("vocab", dict),
        merges=_merges(model.get("merges", list)),
        split=_core.SPLIT_GPT2 if use_regex else _core.SPLIT_NONE,
        add_prefix_space=pre_tokenizer.get("add_prefix_space", bool),
        added_tokens=_added_tokens(root.get("added_tokens", list, [])),
    )


def _parse(document: str | bytes) -> object:
    try:
        text = document.decode() if isinstance(document, bytes) else document
        return json.loads(text.removeprefix("\N{BYTE ORDER MARK}"))
    except (ValueError, RecursionError) as error:
        raise TokenizerFileError(f"not valid JSON: {error}") from error


def _refuse_model(root: _Object, model: _Object) -> TokenizerFileError:
    if "type" in model.fields:
        return root.refuse("model")
    return UnsupportedFeatureError(
        "a model that has no merges, and so is not BPE, is not supported"
    )


def _byte_level(root: _Object, key: str) -> _Object:
    if root.fields.get(key) is None:
        raise root.refuse(key)
    step = _Object(root.fields[key], key)
    if step.get("type", str) != "ByteLevel":
        raise root.refuse(key)
    step.allow_only(_BYTE_LEVEL_OPTIONS)
    return step


def _check_bpe_options(model: _Object) -> None:
    model.allow_only(
        ("type", "vocab", "merges", *_UNSUPPORTED_BPE_OPTIONS, *_UNREACHABLE_BPE_OPTIONS)
    )
    for key in _UNSUPPORTED_BPE_OPTIONS:
        if model.fields.get(key):
            raise model.refuse(key)


def _merges(entries: list[object]) -> list[list[str]]:
    merges = []
    for rank, entry in enumerate(entries):
        parts = entry.split(" ") if isinstance(entry, str) else entry
        match parts:
            case [str(left), str(right)]:
                merges.append([left, right])
            case _:
                raise TokenizerFileError(f"model.merges[{rank}] must be a pair of tokens")
    return merges


def _added_tokens(entries: list[object]) -> dict[int, AddedToken]:
    tokens = {}
    for index, value in enumerate(entries):
        entry = _Object(value, f"added_tokens[{index}]")
        entry.allow_only(("id", "content", *_ADDED_TOKEN_FLAGS))
        token_id = entry.get("id", int)
        if token_id in tokens:
            raise TokenizerFileError(f"two added tokens have the id {token_id}")
        flags = {flag: entry.get(flag, bool) for flag in _ADDED_TOKEN_FLAGS}
        tokens[token_id] = AddedToken(entry.get("content", str), **flags)
    return tokens
