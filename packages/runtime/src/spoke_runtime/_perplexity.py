"""Measures how well a model predicts a text."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._model import Model
from ._scores import log_softmax

# Logits for a whole window could take more memory than the model.
_LOGIT_BYTES = 8 << 20


def logprobs(model: Model, ids: list[int], context: int) -> Iterator[NDArray[np.float32]]:
    """Yield the log-probabilities of all tokens but the first, a few at a time.

    Each window of `context` tokens starts with an empty cache.
    """
    model._require_room(min(context, len(ids)))
    logits = np.empty((max(1, _LOGIT_BYTES // 4 // model.vocab_size), model.vocab_size), np.float32)
    for window in range(0, len(ids) - 1, context):
        cache, end = _core.Sequence(model._native), min(window + context, len(ids) - 1)
        while (first := window + len(cache)) < end:
            count = model._step_size(len(cache), min(len(logits), end - first))
            model._forward([cache], ids[first : first + count], [count], logits[:count], [count])
            following = ids[first + 1 : first + count + 1]
            yield np.array(
                [log_softmax(row)[id] for row, id in zip(logits, following, strict=False)]
            )
