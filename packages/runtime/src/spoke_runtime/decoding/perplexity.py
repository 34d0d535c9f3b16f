"""Measures how well a model predicts a text."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .cache import Step
from .loaded import LoadedModel
from .scores import log_softmax

# Logits for a whole window could take more memory than the model.
_LOGIT_BYTES = 8 << 20


def logprobs(model: LoadedModel, ids: list[int], context: int) -> Iterator[NDArray[np.float32]]:
    """Yield the log-probabilities of all tokens but the first, a few at a time.

    Each window of `context` tokens starts with an empty cache.
    """
    model.require_room(min(context, len(ids)))
    most_rows = max(1, _LOGIT_BYTES // 4 // model.vocab_size)
    for window in range(0, len(ids) - 1, context):
        cache, end = model.new_cache(), min(window + context, len(ids) - 1)
        while (first := window + len(cache)) < end:
            count = model.step_size(len(cache), min(most_rows, end - first))
            logits = model.run([Step(cache, ids[first : first + count], count)])
            following = ids[first + 1 : first + count + 1]
            yield np.array(
                [log_softmax(row)[id] for row, id in zip(logits, following, strict=True)]
            )
