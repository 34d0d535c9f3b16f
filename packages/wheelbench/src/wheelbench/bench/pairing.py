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

from wheelbench.bench.probe import Ended, Probe, Sample

_SAMPLE_SECONDS = 0.001
_PAIR_SECONDS = 0.25
_LEAST_ROUNDS = 5


@dataclass(frozen=True)
class Pair:
    """The median log ratio of two processes' samples, and each one's median time of a call."""

    log_ratio: float
    seconds: tuple[float, float]


class InterruptedPairError(Exception):
    """One side's workload ended while it was being sampled."""

    def __init__(self, side: int, ended: Ended) -> None:
        self.side, self.ended = side, ended


def sample_pair(probes: Sequence[Probe]) -> Pair:
    """Sample the workload that is open in both probes: BASE's, then HEAD's."""

    def one_round(loops: int) -> list[Sample]:
        samples = {}
        for side in random.sample(range(2), 2):
            sample = probes[side].sample(loops)
            if isinstance(sample, Ended):
                raise InterruptedPairError(side, sample)
            samples[side] = sample
        return [samples[0], samples[1]]

    one_round(1)  # The first call pays for imports and cold caches.
    loops, last = 1, one_round(1)
    while (longest := max(each.wall for each in last)) < _SAMPLE_SECONDS / 2:
        loops *= min(math.ceil(_SAMPLE_SECONDS / max(longest, 1e-7)), 100)
        last = one_round(loops)
    times: list[list[float]] = []
    alone = all(each.is_alone for each in last)
    with _on_one_core(probes) if alone else contextlib.nullcontext():
        deadline = time.perf_counter() + _PAIR_SECONDS
        while len(times) < _LEAST_ROUNDS or time.perf_counter() < deadline:
            times.append([max(each.seconds, 1e-9) / loops for each in one_round(loops)])
    base, head = map(statistics.median, zip(*times, strict=True))
    return Pair(statistics.median(math.log(new / old) for old, new in times), (base, head))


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
