"""The options that favour, ban or force a token, by the rules of transformers.

`seen` is a prompt and its answer so far, which begins at `start`. `ends` are the ids that end it.
"""

import numpy as np
from numpy.typing import NDArray

from .option_values import Run
from .options import SearchOptions
from .scores import Scores

_Ids = NDArray[np.int32]
# Growth beyond this decides nothing more, and would overflow.
_MOST_GROWTH = 1e20


def adjust(scores: Scores, seen: _Ids, start: int, options: SearchOptions, ends: list[int]) -> None:
    for run, bias in options.sequence_bias:
        if _comes_next(run, seen):
            scores[run[-1]] += bias
    if options.encoder_repetition_penalty != 1:
        _penalize(scores, seen[:start], 1 / options.encoder_repetition_penalty)
    if options.repetition_penalty != 1:
        _penalize(scores, seen, options.repetition_penalty)
    if options.exponential_decay_length_penalty:
        delay, factor = options.exponential_decay_length_penalty
        with np.errstate(over="ignore"):
            growth = np.float64(factor) ** max(len(seen) - start - delay, 0)
        open_ends = [id for id in ends if np.isfinite(scores[id])]
        scores[open_ends] += np.abs(scores[open_ends]) * (min(growth, _MOST_GROWTH) - 1)


def banned(seen: _Ids, start: int, options: SearchOptions, ends: list[int]) -> list[int]:
    ids = list(options.suppress_tokens)
    # The answer begins after a forced first token.
    if len(seen) == start + (start == 1 and bool(options.forced_bos_token_id)):
        ids += options.begin_suppress_tokens
    if len(seen) < max(options.min_length, start + options.min_new_tokens):
        ids += ends
    if options.no_repeat_ngram_size:
        ids += _ngram_endings(seen, seen, options.no_repeat_ngram_size)
    if options.encoder_no_repeat_ngram_size:
        ids += _ngram_endings(seen[:start], seen, options.encoder_no_repeat_ngram_size)
    for run in options.bad_words_ids:
        is_end = len(run) == 1 and run[0] in ends
        if not is_end and _comes_next(run, seen):
            ids.append(run[-1])
    return ids


def forced(length: int, limit: int, options: SearchOptions) -> list[int]:
    """Return the only tokens that may follow `length` tokens, or none if any may."""
    if length == limit - 1 and options.forced_eos_token_id:
        return list(options.forced_eos_token_id)
    return list(options.forced_bos_token_id) if length == 1 else []


def _comes_next(run: Run, seen: _Ids) -> bool:
    """Return whether the run lacks only its last token."""
    return len(run) == 1 or tuple(seen[1 - len(run) :].tolist()) == run[:-1]


def _penalize(scores: Scores, ids: _Ids, penalty: float) -> None:
    found = scores[ids]
    scores[ids] = np.where(found < 0, found * penalty, found / penalty)


def _ngram_endings(source: _Ids, seen: _Ids, size: int) -> list[int]:
    """Return the tokens with which `seen` would end in a run of `size` tokens from `source`."""
    runs = len(source) - size + 1
    if runs < 1:
        return []
    matches = np.ones(runs, np.bool_)
    for offset in range(size - 1):
        matches &= source[offset : offset + runs] == seen[offset + 1 - size]
    endings: list[int] = source[size - 1 :][matches].tolist()
    return endings
