"""Judge a workload from its pairs of processes. Each pair gives one log ratio of HEAD to BASE."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from wheelbench.results import Verdict

# The numbers of pairs after which a verdict is tried.
LOOKS = (6, 8, 11, 16, 24, 36, 48)
# The chance that any interval of a run misses its workload's true ratio, at any look.
RISK = 0.02


@dataclass(frozen=True)
class Estimate:
    """A ratio of times, and its confidence interval."""

    ratio: float
    low: float
    high: float

    def verdict(self, threshold: float) -> Verdict:
        """Return the verdict that the interval supports. A threshold of 0.02 means 2%.

        To be the same, the interval lies within the threshold; or within twice that, if the
        estimate lies within half of it. The second way saves half of the pairs.
        """
        limit = 1 + threshold
        if self.low > 1 and self.ratio > limit:
            return "slower"
        if self.high < 1 and self.ratio < 1 / limit:
            return "faster"
        reach = max(self.high, 1 / self.low)
        is_central = max(self.ratio, 1 / self.ratio) ** 2 <= limit
        return "same" if reach <= (limit**2 if is_central else limit) else "inconclusive"


def trimmed_mean(values: Sequence[float]) -> tuple[float, float, int]:
    """Return it with Tukey and McLaughlin's standard error, and the degrees of freedom."""
    ordered, count = sorted(values), len(values)
    cut = count // 8
    kept = ordered[cut : count - cut]
    winsorized = [kept[0]] * cut + kept + [kept[-1]] * cut
    variance = statistics.variance(winsorized) * (count - 1) / (len(kept) * (len(kept) - 1))
    return statistics.fmean(kept), variance**0.5, len(kept) - 1


def estimate(log_ratios: Sequence[float], workloads: int) -> Estimate:
    """Return a trimmed mean, so that no odd pair decides.

    The risk is divided among the looks and the workloads, after Bonferroni.
    """
    middle, error, freedom = trimmed_mean(log_ratios)
    margin = student_quantile(1 - RISK / len(LOOKS) / workloads, freedom) * error
    return Estimate(math.exp(middle), math.exp(middle - margin), math.exp(middle + margin))


def student_quantile(coverage: float, freedom: int) -> float:
    """Return the t for which Student's distribution has `coverage` between -t and t."""
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _coverage(angle, freedom) < coverage else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _coverage(angle: float, freedom: int) -> float:
    """Sum Student's distribution as its finite series in the angle atan(t / sqrt(freedom))."""
    odd = freedom % 2
    term, total = math.cos(angle) ** odd, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return (angle + total) * 2 / math.pi if odd else total
