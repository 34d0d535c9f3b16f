"""The filters of sampling that the core lacks, with the others in the order of transformers."""

import math

import numpy as np
from numpy.typing import NDArray

from .options import SearchOptions

_Chances = NDArray[np.float64]
# transformers measures the entropy for top_h on this many tokens.
_TOP_H_TOKENS = 100
# The core's sampler, in single precision, draws no token of less weight.
_NEGLIGIBLE = 1e-38


def are_wanted(options: SearchOptions) -> bool:
    return options.typical_p < 1 or any((options.top_h, options.epsilon_cutoff, options.eta_cutoff))


def apply(scores: NDArray[np.float32], options: SearchOptions) -> None:
    """Rule out the tokens that any filter drops. Each sees what the one before it has left."""
    if not np.isfinite(scores.max()):
        # The core says that no token can be chosen.
        return
    weights = np.exp((scores.astype(np.float64) - scores.max()) / options.temperature)
    ids = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > _NEGLIGIBLE)]
    for keep in _top_h, _top_k, _top_p, _min_p, _typical, _epsilon, _eta:
        ids = ids[keep(weights[ids] / weights[ids].sum(), options)]
    kept = scores[ids]
    scores[:] = -np.inf
    scores[ids] = kept


# Each takes chances from the largest down, and returns the places of those that stay.


def _top_h(chances: _Chances, options: SearchOptions) -> slice:
    if not options.top_h:
        return slice(None)
    likeliest = chances[:_TOP_H_TOKENS]
    entropies = np.cumsum(_entropy_terms(likeliest / likeliest.sum()))
    return _first(entropies <= options.top_h * entropies[-1])


def _top_k(chances: _Chances, options: SearchOptions) -> slice:
    return slice(options.top_k or None)


def _top_p(chances: _Chances, options: SearchOptions) -> slice:
    return _reaching(chances, options.top_p or 1)


def _min_p(chances: _Chances, options: SearchOptions) -> slice:
    return _first(chances >= options.min_p * chances[0])


def _typical(chances: _Chances, options: SearchOptions) -> NDArray[np.intp]:
    distances = np.abs(np.log(chances) + _entropy_terms(chances).sum())
    nearest = np.argsort(distances, kind="stable")
    return np.sort(nearest[_reaching(chances[nearest], options.typical_p)])


def _epsilon(chances: _Chances, options: SearchOptions) -> slice:
    return _first(chances >= options.epsilon_cutoff)


def _eta(chances: _Chances, options: SearchOptions) -> slice:
    by_entropy = math.sqrt(options.eta_cutoff) * math.exp(-_entropy_terms(chances).sum())
    return _first(chances >= min(options.eta_cutoff, by_entropy))


def _entropy_terms(chances: _Chances) -> _Chances:
    return -chances * np.log(chances)


def _reaching(chances: _Chances, mass: float) -> slice:
    return _first(np.cumsum(chances) - chances < mass) if mass < 1 else slice(None)


def _first(stays: NDArray[np.bool_]) -> slice:
    """One token always stays."""
    return slice(max(np.count_nonzero(stays), 1))
