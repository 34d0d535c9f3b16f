"""Arithmetic on a row of logits: probabilities, and the draw of a token."""

import os

import numpy as np
from numpy.typing import NDArray

from .. import _core
from . import entropy_filters
from .options import SearchOptions

Scores = NDArray[np.float32]
_ALL_BITS = 2**64 - 1


def log_softmax(logits: Scores) -> Scores:
    shifted: Scores = logits - logits.max(axis=-1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return shifted


def draw(
    model: _core.Model, scores: Scores, options: SearchOptions, variant: int, position: int
) -> int:
    """`variant` tells apart the `num_return_sequences` answers to one prompt."""
    if not options.samples:
        return model.sample(scores, 0.0, 0, 1.0, 0.0, 0.0)
    if options.random_seed < 0:
        bits = int.from_bytes(os.urandom(8))
    else:
        bits = _split_mix(_split_mix(options.random_seed, variant), position)
    uniform = (bits >> 11) / 2**53
    if entropy_filters.are_wanted(options):
        entropy_filters.apply(scores, options)
        return model.sample(scores, options.temperature, 0, 1.0, 0.0, uniform)
    # To onnxruntime-genai, a top_p of 0 is no filter.
    top_p = options.top_p or 1.0
    return model.sample(scores, options.temperature, options.top_k, top_p, options.min_p, uniform)


def _split_mix(seed: int, index: int) -> int:
    """Return one output of SplitMix64, which needs none of those before it."""
    bits = (seed + (index + 1) * 0x9E3779B97F4A7C15) & _ALL_BITS
    bits = ((bits ^ bits >> 30) * 0xBF58476D1CE4E5B9) & _ALL_BITS
    bits = ((bits ^ bits >> 27) * 0x94D049BB133111EB) & _ALL_BITS
    return bits ^ bits >> 31
