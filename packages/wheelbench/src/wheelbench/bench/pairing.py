"""Sample one workload in two processes, in turn, so that both meet the same disturbances."""

import contextlib
import math
import os
import random
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import psutil

from wheelbench.bench.probe import Ended, Probe, Ready, Sample

_SAMPLE_SECONDS = 0.001
_PAIR_SECONDS = 0.25
_LEAST_TIME = 1e-12


@dataclass(frozen=True)
class Pair:
    """The median log ratio of two processes' samples, and each one's median time of a call."""

    log_ratio: float
    seconds: tuple[float, float]


class InterruptedPairError(Exception):
    """One side's workload ended while it was being sampled."""

    def __init__(self, side: int, ended: Ended) -> None:
        self.side, self.ended = side, ended


def sample_pair(probes: Sequence[Probe], limits: Sequence[Ready]) -> Pair:
    """Sample the workload that is open in both probes, BASE's and HEAD's, within its limits."""

    def one_round(loops: int) -> list[Sample]:
        samples = {}
        for side in random.sample(range(2), 2):
            sample = probes[side].sample(limits[side].calls or loops)
            if isinstance(sample, Ended):
                raise InterruptedPairError(side, sample)
            samples[side] = sample
        return [samples[0], samples[1]]

    loops, last = 1, one_round(1)
    while (growth := _growth(last, limits)) > 1:
        loops *= growth
        last = one_round(loops)
    rounds = [last] if any(each.calls for each in limits) else []
    least, most = max(e.least_rounds for e in limits), min(e.most_rounds for e in limits)
    alone = all(each.is_alone for each in last)
    with _on_one_core(probes) if alone else contextlib.nullcontext():
        deadline = time.perf_counter() + min(_PAIR_SECONDS, *(e.most_seconds for e in limits))
        while len(rounds) < most and (
            len(rounds) < max(least, 1) or time.perf_counter() < deadline
        ):
            rounds.append(one_round(loops))
    old, new = (
        [samples[side].seconds / (limits[side].calls or loops) for samples in rounds]
        for side in range(2)
    )
    ratios = (max(b, _LEAST_TIME) / max(a, _LEAST_TIME) for a, b in zip(old, new, strict=True))
    medians = statistics.median(old), statistics.median(new)
    return Pair(statistics.median(map(math.log, ratios)), medians)


def _growth(samples: Sequence[Sample], limits: Sequence[Ready]) -> int:
    """Return how many times as many calls a sample needs, for the clock and for its own timer."""
    if any(each.calls for each in limits):
        return 1
    wanted = max(_SAMPLE_SECONDS, *(each.least_wall for each in limits))
    if (longest := max(each.wall for each in samples)) < wanted / 2:
        return min(math.ceil(wanted / max(longest, 1e-7)), 100)
    sides = zip(samples, limits, strict=True)
    return 2 if any(sample.seconds < own.least_reading for sample, own in sides) else 1


@contextlib.contextmanager
def _on_one_core(probes: Sequence[Probe]) -> Iterator[None]:
    """Cores differ in speed from moment to moment. Take one that the scheduler has just chosen."""
    if sys.platform == "linux":
        allowed = os.sched_getaffinity(0)

        def confine(cores: set[int]) -> None:
            for probe in probes:
                with contextlib.suppress(OSError):
                    os.sched_setaffinity(probe.pid, cores)

        with contextlib.suppress(psutil.Error):
            confine({psutil.Process(random.choice(probes).pid).cpu_num()})
        try:
            yield
        finally:
            confine(allowed)
    else:
        yield
