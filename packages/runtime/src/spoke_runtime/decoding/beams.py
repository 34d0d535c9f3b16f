"""Beam search for one prompt, with the scores and the stopping rule of transformers."""

import math
from typing import NamedTuple

import numpy as np

from .continuation import Continuation
from .scores import Scores, log_softmax


class _Beam(NamedTuple):
    score: float
    text: Continuation


class BeamSearch:
    """With a `diversity_penalty`, each beam is a group of its own, as in Diverse Beam Search.

    A group then pays the penalty for each earlier group that took the same token in this step.
    """

    def __init__(self, prompt: Continuation) -> None:
        self._options = options = prompt.options
        count = options.num_beams if options.diversity_penalty else 1
        self._groups = [_Group(prompt.fork(), options.num_beams // count) for _ in range(count)]

    def slots(self) -> list[Continuation | None]:
        slots: list[Continuation | None] = []
        for group in self._groups:
            slots += [beam.text for beam in group.running]
            slots += [None] * (group.width - len(group.running))
        return slots

    def advance(self, logits: list[Scores]) -> None:
        taken: list[int] = []
        for group in self._groups:
            count = len(group.running)
            if count:
                taken += group.advance(np.stack(logits[:count]), taken)
                logits = logits[count:]

    def best(self) -> list[Continuation]:
        """Return `num_return_sequences` texts. While the search runs, they are running beams."""
        running = [beam for group in self._groups for beam in group.running]
        finished = [beam for group in self._groups for beam in group.finished]
        texts = [beam.text for beam in _ranked(running) + _ranked(finished)]
        wanted = self._options.num_return_sequences
        # A grammar may have fewer texts than that.
        return texts[:wanted] + texts[-1:] * (wanted - len(texts))

    def latest(self) -> list[int]:
        return [text.latest for text in self.best()]

    def stems(self) -> list[Continuation]:
        stem = self.best()[0].fork()
        # The scores of the dropped beams are gone, so what stays is a prompt.
        stem.start = len(stem.tokens)
        return [stem]

    def all_texts(self) -> list[Continuation]:
        return [beam.text for group in self._groups for beam in group.running + group.finished]


class _Group:
    def __init__(self, prompt: Continuation, width: int) -> None:
        self.width = width
        self.running: list[_Beam] = []
        self.finished: list[_Beam] = []
        (self.finished if prompt.finish_reason else self.running).append(_Beam(0.0, prompt))
        self._options = prompt.options
        self._steps = len(prompt.tokens) - prompt.start

    def advance(self, logits: Scores, taken: list[int]) -> list[int]:
        """Return the tokens that the beams took."""
        logprobs = log_softmax(logits)
        scores = logprobs.copy() if self._options.logprobs else logprobs
        for token in taken:
            scores[:, token] -= self._options.diversity_penalty
        for row, beam in zip(scores, self.running, strict=True):
            beam.text.constrain(row)
            if self._options.renormalize_logits and row.max() > -math.inf:
                row[:] = log_softmax(row)
            row += beam.score
        divisor = (self._steps + 1) ** self._options.length_penalty
        running: list[_Beam] = []
        finished = list(self.finished)
        ends = self.running[0].text.model.end_ids
        # Enough that the search goes on even if every beam's best tokens end it.
        candidates = _best_pairs(scores, max(2, 1 + len(ends)) * self.width)
        for rank, (parent, token) in enumerate(candidates):
            text = self.running[parent].text.fork()
            text.accept(token, float(logprobs[parent, token]))
            score = float(scores[parent, token])
            if not text.finish_reason:
                running.append(_Beam(score, text))
            elif rank < self.width:
                finished.append(_Beam(score / divisor, text))
            if len(running) == self.width:
                break
        finished = _ranked(finished)[: self.width]
        if not (running or finished):
            raise ValueError("no token can be chosen: no logit is finite")
        is_full = bool(running) and len(finished) == self.width
        if is_full and not self._may_reach(running[0], finished[-1].score):
            running = []
        self.running, self.finished, self._steps = running, finished, self._steps + 1
        return [token for _, token in candidates if token not in ends][: self.width]

    def _may_reach(self, beam: _Beam, score: float) -> bool:
        options, length = self._options, self._steps + 1
        if options.early_stopping is True:
            return False
        if options.early_stopping == "never" and options.length_penalty > 0:
            length = beam.text.limit - beam.text.start
        return beam.score / math.pow(length, options.length_penalty) > score


def _best_pairs(scores: Scores, count: int) -> list[tuple[int, int]]:
    """Return the beam and the token of the highest scores, the best first."""
    flat = scores.ravel()
    # Only what reaches the last of one row's best can be among the best of all.
    bound = np.partition(scores[0], -count)[-count] if count <= scores.shape[1] else -math.inf
    best = np.flatnonzero((flat >= bound) & (flat > -math.inf))
    best = best[np.argsort(-flat[best], kind="stable")[:count]]
    return [divmod(index, scores.shape[1]) for index in best.tolist()]


def _ranked(beams: list[_Beam]) -> list[_Beam]:
    return sorted(beams, key=lambda beam: -beam.score)
