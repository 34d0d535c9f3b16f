"""Turns a description into the flat tables of the core."""

import itertools
from array import array
from collections.abc import Iterable, Mapping, Sequence

from . import _core
from ._added_token import AddedToken
from ._byte_alphabet import ALPHABET, token_bytes
from ._description import Description
from ._errors import TokenizerFileError, UnsupportedFeatureError


def tokens_by_id(vocab: Mapping[str, int]) -> list[str]:
    """An id that has no token gets an empty one."""
    for token, token_id in vocab.items():
        if type(token_id) is not int or not 0 <= token_id < _core.ID_LIMIT:
            raise TokenizerFileError(
                f"the id of {token!r} must be an integer from 0 to {_core.ID_LIMIT - 1}"
            )
    if "" in vocab:
        raise TokenizerFileError("the vocabulary has an empty token")
    tokens = [""] * (max(vocab.values(), default=-1) + 1)
    for token, token_id in vocab.items():
        if tokens[token_id]:
            raise TokenizerFileError(f"{tokens[token_id]!r} and {token!r} share the id {token_id}")
        tokens[token_id] = token
    return tokens


def lower_model(description: Description, tokens: Sequence[str]) -> _core.Tokenizer:
    spellings = [token_bytes(token) for token in tokens]
    return _core.Tokenizer(
        token_bytes=b"".join(spellings),
        token_offsets=_pack(itertools.accumulate(map(len, spellings), initial=0)),
        byte_ids=_pack(_byte_ids(description.vocab)),
        merges=_pack(_merge_ids(description)),
        split=description.split,
        add_prefix_space=description.add_prefix_space,
    )


def lower_added_token(token: AddedToken, token_id: int, skip: bool) -> tuple[str, bytes, int, int]:
    flags = {
        _core.ADDED_SINGLE_WORD: token.single_word,
        _core.ADDED_LSTRIP: token.lstrip,
        _core.ADDED_RSTRIP: token.rstrip,
        _core.ADDED_NORMALIZED: token.normalized,
        _core.ADDED_SPECIAL: skip,
    }
    mask = sum(flag for flag, is_set in flags.items() if is_set)
    return token.content, token_bytes(token.content), token_id, mask


def _pack(numbers: Iterable[int]) -> bytes:
    return array("I", numbers).tobytes()


def _byte_ids(vocab: Mapping[str, int]) -> list[int]:
    for byte, symbol in enumerate(ALPHABET):
        if symbol not in vocab:
            raise UnsupportedFeatureError(
                f"a vocabulary with no token for the byte 0x{byte:02X} is not supported"
            )
    return [vocab[symbol] for symbol in ALPHABET]


def _merge_ids(description: Description) -> list[int]:
    vocab = description.vocab
    ids: list[int] = []
    for rank, (left, right) in enumerate(description.merges):
        try:
            ids += vocab[left], vocab[right], vocab[left + right]
        except KeyError as error:
            raise TokenizerFileError(
                f"merge {rank} needs the token {error}, which is not in the vocabulary"
            ) from None
    return ids
