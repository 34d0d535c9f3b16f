"""Gives the weights that blocks stand for, and a model's logits, to be compared with others."""

import numpy as np

from spoke_runtime import Model
from spoke_runtime.decoding.cache import Step

PROMPT = [(37 * at) % 256 for at in range(24)]


def weights_of(blocks):
    assert blocks.factors is None
    assert -(2 ** (blocks.bits - 1)) <= blocks.values.min()
    assert blocks.values.max() < 2 ** (blocks.bits - 1)
    weights = blocks.values * blocks.scales.astype(np.float64).repeat(32, axis=1)
    if blocks.shifts is not None:
        weights += blocks.shifts.repeat(32, axis=1)
    weights = weights[:, : blocks.columns]
    return weights if blocks.order is None else weights[:, np.argsort(blocks.order)]


def logits_of(folder, ids=PROMPT, threads=1):
    return logits_in_steps(Model(folder, threads), ids, len(ids))


def logits_in_steps(model, ids, prefill):
    """Run a prompt, and then each other token alone, on the cache."""
    cache = model._loaded.new_cache()
    steps = [ids[:prefill], *([id] for id in ids[prefill:])]
    return np.concatenate([model._loaded.run([Step(cache, each, len(each))]) for each in steps])


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)
