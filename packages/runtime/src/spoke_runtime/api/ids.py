"""Reads the forms in which callers give token ids."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..decoding.loaded import LoadedModel
from .tensors import Tensor

Batch: TypeAlias = Tensor | ArrayLike | Sequence[ArrayLike]


def as_ids(tokens: ArrayLike) -> list[int]:
    array = np.asarray(tokens)
    if array.size and (array.dtype.kind not in "iu" or array.shape[-1:] != (array.size,)):
        raise ValueError(f"tokens must be one row of ids, not {array.dtype} of shape {array.shape}")
    ids: list[int] = array.ravel().tolist()
    return ids


def as_prompt(model: LoadedModel, tokens: ArrayLike) -> list[int]:
    ids = as_ids(tokens)
    if not ids:
        raise ValueError("the prompt has no tokens")
    for id in min(ids), max(ids):
        if not 0 <= id < model.vocab_size:
            raise ValueError(
                f"the id {id} is out of range: the model has {model.vocab_size} tokens"
            )
    return ids


def as_prompts(model: LoadedModel, tokens: Batch, batch_size: int) -> list[list[int]]:
    """Rows of a list are taken as they are. Those of an array lose the padding at their ends."""
    if isinstance(tokens, Tensor) and tokens._lengths is not None:
        return [as_prompt(model, row) for row in tokens._rows() or [np.empty(0, np.int32)]]
    if isinstance(tokens, list | tuple) and tokens and np.ndim(tokens[0]):
        return [as_prompt(model, row) for row in tokens]
    array = np.asarray(tokens)
    if array.ndim == 1 and batch_size > 1:
        if array.size % batch_size:
            raise ValueError(f"{array.size} ids do not make {batch_size} rows of one length")
        array = array.reshape(batch_size, -1)
    if array.ndim != 2 or len(array) < 2:
        return [as_prompt(model, array)]
    return [_unpadded(model, as_prompt(model, row)) for row in array]


def _unpadded(model: LoadedModel, ids: list[int]) -> list[int]:
    pad = model.pad_id
    kept = [index for index, id in enumerate(ids) if id != pad] or [0]
    starts_with_bos = kept[0] > 0 and pad == model.card.bos_token_id
    return ids[kept[0] - starts_with_bos : kept[-1] + 1]
