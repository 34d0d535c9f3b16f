"""Time a wheel in pairs with a reference wheel, so that the machine's drift cancels."""

import math
import statistics
from collections.abc import Sequence

from wheelbench.bench.gate import Selected, Trial, sample_workloads
from wheelbench.bench.sampler import TimeSampler
from wheelbench.bench.sides import Starter
from wheelbench.bench.statistics import trimmed_mean
from wheelbench.errors import StepError
from wheelbench.process import Task
from wheelbench.results import Comparison, Pairing

_LEAST_PAIRS, _MOST_PAIRS = 8, 32
# With this standard error at two commits, a change of 5% between them is seldom missed.
_PRECISION = 0.005


def pair_workloads(
    task: Task, selected: Selected, starters: Sequence[Starter], reference: str
) -> tuple[dict[str, Pairing], bool]:
    """Return each test's pairing, and whether the reference cannot run one of them."""

    def look(trial: Trial, workloads: int) -> None:
        if len(trial.pairs) >= _LEAST_PAIRS:
            _, error, _ = trimmed_mean([pair.log_ratio for pair in trial.pairs])
            if error <= _PRECISION or len(trial.pairs) == _MOST_PAIRS:
                trial.result = Comparison(trial.name, "same")

    trials, interruption = sample_workloads(task, [selected], starters, TimeSampler(), look)
    if interruption:
        raise StepError(interruption)
    pairings = {}
    for trial in (each for each in trials if len(each.pairs) >= _LEAST_PAIRS):
        middle, error, _ = trimmed_mean([pair.log_ratio for pair in trial.pairs])
        seconds = statistics.median(pair.medians[0] for pair in trial.pairs)
        pairings[trial.test] = Pairing(reference, math.exp(middle), error, seconds)
    return pairings, any(each.result and each.result.verdict == "head-only" for each in trials)
