"""Sample one workload in two processes, in turn, so that both meet the same disturbances."""

import contextlib
import math
import os
import random
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

import psutil

from wheelbench.bench.probe import Ended, Probe, Ready, Sample
from wheelbench.platforms.host import allowed_cores, pin
from wheelbench.results.metrics import SECONDS

if TYPE_CHECKING:
    from wheelbench.bench.counting import Counted

# A shared machine's speed changes within a millisecond, so shorter turns cancel more of that.
_SAMPLE_SECONDS = 0.0004
_PAIR_SECONDS = 0.05
_LEAST_TIME = 1e-12
# The side on which a workload ended before it was measured, and how.
Ends = dict[int, Ended]


@dataclass(frozen=True)
class Pair:
    """The median log ratio of two processes' samples, and each one's median for a call."""

    log_ratio: float
    medians: tuple[float, float]
    counts: "Sequence[Counted]" = ()


class Sampler(Protocol):
    """How the gate measures. Probes and their limits come as BASE's, then HEAD's."""

    @property
    def metric(self) -> str:
        """What its figures measure."""

    def variables(self) -> Mapping[str, str]:
        """Return the environment variables that both processes of a new pair get."""

    def sample(self, probes: Sequence[Probe], limits: Sequence[Ready], first: int) -> Pair | Ends:
        """Measure the workload that is open in both probes, starting with the side `first`."""


@dataclass(frozen=True)
class TimeSampler:
    """Takes short timings of the two sides in a random order that favours neither."""

    metric = SECONDS.name
    chance: random.Random = field(default_factory=random.Random)
    clock: Callable[[], float] = time.perf_counter

    def variables(self) -> Mapping[str, str]:
        """Draw a seed. It cancels within a pair, and no one seed decides a verdict."""
        seed = str(self.chance.randrange(1, 2**32))
        return {"PYTHONHASHSEED": os.getenv("PYTHONHASHSEED") or seed, "WHEELBENCH_LAYOUT": seed}

    def sample(self, probes: Sequence[Probe], limits: Sequence[Ready], first: int) -> Pair | Ends:
        """Find the size of a sample, then take rounds for as long as the limits allow."""
        loops, last = 1, _round(probes, limits, 1, first)
        while isinstance(last, list) and (growth := _growth(last, limits)) > 1:
            loops *= growth
            last = _round(probes, limits, loops, first)
        if isinstance(last, dict):
            return last
        rounds = [last] if any(each.calls for each in limits) else []
        least, most = max(1, *(e.least_rounds for e in limits)), min(e.most_rounds for e in limits)
        # Going first may cost time. With few rounds, chance alone could favour one side throughout.
        firsts = [first]
        can_pin = all(each.is_single_threaded for each in last)
        with _pinned(probes, self.chance.choice(probes)) if can_pin else contextlib.nullcontext():
            deadline = self.clock() + min(_PAIR_SECONDS, *(e.most_seconds for e in limits))
            while len(rounds) < most and (len(rounds) < least or self.clock() < deadline):
                firsts += self.chance.sample(range(2), 2)
                if isinstance(last := _round(probes, limits, loops, firsts[len(rounds)]), dict):
                    return last
                rounds.append(last)
        old, new = (
            [each[i].seconds / (limits[i].calls or loops) for each in rounds] for i in (0, 1)
        )
        ratios = (max(b, _LEAST_TIME) / max(a, _LEAST_TIME) for a, b in zip(old, new, strict=True))
        medians = statistics.median(old), statistics.median(new)
        return Pair(statistics.median(map(math.log, ratios)), medians)


def _round(
    probes: Sequence[Probe], limits: Sequence[Ready], loops: int, first: int
) -> list[Sample] | Ends:
    """Return a sample of BASE and one of HEAD."""
    samples = {}
    for side in first, 1 - first:
        if isinstance(sample := probes[side].sample(limits[side].calls or loops), Ended):
            return {side: sample}
        samples[side] = sample
    return [samples[0], samples[1]]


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
def _pinned(probes: Sequence[Probe], leader: Probe) -> Iterator[None]:
    """Keep the probes on the core where `leader` last ran, since cores differ in speed."""
    allowed = allowed_cores()

    def confine(cores: set[int]) -> None:
        for probe in probes:
            pin(probe.pid, cores)

    # psutil has no cpu_num where nothing can be pinned.
    with contextlib.suppress(psutil.Error, AttributeError):
        confine({psutil.Process(leader.pid).cpu_num()})  # type: ignore[attr-defined, unused-ignore]
    try:
        yield
    finally:
        confine(allowed)
