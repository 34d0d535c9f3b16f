"""Find where the level of a series changes. Values come as their logarithms."""

import itertools
import math
import statistics
from collections.abc import Sequence

_LEAST_SHIFT = math.log(1.02)
# In standard errors. Noise alone passes the second in about 1 series of 1,000.
_CANDIDATE, _LEAST_STRENGTH = 3.5, 4.2
_OUTLIER = 4
_LONG_SERIES = 30
# A change of 5% is to be found although its measurement may fall a little short.
_LEAST_PAIRED_SHIFT = math.log(1.035)
_LEAST_PAIRED_STRENGTH = 3.5


def shifts_in_noise(logs: Sequence[float]) -> list[int]:
    """Return the start of each new level, in a series whose noise is known only from itself.

    A level needs three points, and seven in a long series. Fewer are taken for a disturbance.
    """
    if len(logs) < 6:
        return []
    # For normal noise, the median difference of neighbours is 0.95 standard deviations.
    rough = statistics.median(abs(b - a) for a, b in itertools.pairwise(logs)) / 0.95
    values = _without_outliers(logs, rough)
    steps = [b - a for a, b in itertools.pairwise(values) if abs(b - a) <= 6 * rough]
    noise = math.sqrt(statistics.fmean(step**2 for step in steps) / 2)
    sums = [0.0, *itertools.accumulate(values)]

    def gap(start: int, at: int, end: int) -> float:
        return abs((sums[end] - sums[at]) / (end - at) - (sums[at] - sums[start]) / (at - start))

    def strength(start: int, at: int, end: int) -> float:
        return gap(start, at, end) / math.sqrt(1 / (at - start) + 1 / (end - at))

    cuts, spans = [0, len(logs)], [(0, len(logs))]
    while spans:
        start, end = spans.pop()
        places = range(start + 3, end - 2)
        strengths = [strength(start, at, end) for at in places]
        if strengths and max(strengths) > _CANDIDATE * noise:
            cuts.append(at := _likeliest(places, strengths, noise))
            spans += [(start, at), (at, end)]
    cuts.sort()
    while len(cuts) > 2:
        around = {index: cuts[index - 1 : index + 2] for index in range(1, len(cuts) - 1)}
        # With the levels known, the spread about them tells the noise more exactly.
        levels = [values[start:end] for start, end in itertools.pairwise(cuts)]
        squares = sum(statistics.pvariance(level) * len(level) for level in levels)
        least = _LEAST_STRENGTH * math.sqrt(squares / (len(values) - len(levels)))
        weak = [
            index
            for index, each in around.items()
            if gap(*each) < _LEAST_SHIFT or strength(*each) < least
        ]
        if not weak:
            break
        del cuts[min(weak, key=lambda index: strength(*around[index]))]
    return cuts[1:-1]


def shifts_between_pairs(logs: Sequence[float], errors: Sequence[float]) -> list[int]:
    """Return each point that leaves the level before it, by more than both their errors explain."""
    starts = [0]
    for index in range(1, len(logs)):
        recent = range(max(starts[-1], index - 5), index)
        weight = sum(errors[each] ** -2 for each in recent)
        level = sum(logs[each] * errors[each] ** -2 for each in recent) / weight
        least = _LEAST_PAIRED_STRENGTH * math.sqrt(errors[index] ** 2 + 1 / weight)
        if abs(logs[index] - level) > max(least, _LEAST_PAIRED_SHIFT):
            starts.append(index)
    return starts[1:]


def _without_outliers(logs: Sequence[float], noise: float) -> list[float]:
    """A running median keeps the edge of a step where it is."""
    width = 13 if len(logs) >= _LONG_SERIES else 5
    starts = (min(max(index - width // 2, 0), len(logs) - width) for index in range(len(logs)))
    medians = (statistics.median(logs[start : start + width]) for start in starts)
    both = zip(logs, medians, strict=True)
    return [median if abs(value - median) > _OUTLIER * noise else value for value, median in both]


def _likeliest(places: Sequence[int], strengths: Sequence[float], noise: float) -> int:
    """Return the place whose surroundings are likeliest, which errs less than the best one."""
    best, variance = max(strengths), max(noise**2, 1e-18)
    weights = [math.exp((each**2 - best**2) / (2 * variance)) for each in strengths]

    def around(index: int) -> float:
        # The place itself counts a little more, or a sharp step would be placed beside itself.
        return sum(weights[max(index - 3, 0) : index + 4]) + weights[index] / 10

    return places[max(range(len(places)), key=around)]
