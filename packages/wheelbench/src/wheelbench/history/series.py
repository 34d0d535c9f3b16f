"""A history as series of points, with the shifts of level in each."""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from wheelbench.history.run import BenchRun
from wheelbench.results import Commit, Hardware, Measurement
from wheelbench.results.metrics import metric_named

# asv's own default for a regression.
LEAST_SHIFT = 0.05


@dataclass(frozen=True)
class Point:
    """The median of what was measured at one commit."""

    commit: Commit
    value: float


@dataclass(frozen=True)
class LevelShift:
    """The level of a series moves by `ratio` at the point with this index."""

    index: int
    ratio: float
    is_worse: bool


@dataclass(frozen=True)
class Series:
    """One version of one workload on one kind of machine. `latest` is its last measurement."""

    package: str
    hardware: Hardware
    variant: str
    latest: Measurement
    points: tuple[Point, ...]
    is_current: bool

    @property
    def shifts(self) -> list[LevelShift]:
        """Its shifts of level, oldest first."""
        values = [point.value for point in self.points]
        if min(values) <= 0:
            return []
        starts = [0, *find_shifts([math.log(value) for value in values]), len(values)]
        levels = [statistics.median(values[a:b]) for a, b in itertools.pairwise(starts)]
        more_is_better = metric_named(self.latest.metric).more_is_better
        return [
            LevelShift(index, after / before, (after > before) != more_is_better)
            for index, (before, after) in zip(starts[1:-1], itertools.pairwise(levels), strict=True)
        ]


def current_versions(runs: Iterable[BenchRun]) -> dict[tuple[str, str], set[str]]:
    """Return the versions that today's workloads have, by package and name.

    Machines can differ in it, as when git gives a data file other line ends on Windows.
    """
    versions: dict[tuple[str, str], list[tuple[BenchRun, str]]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.started):
        for each in run.measurements:
            versions[run.package, each.name].append((run, each.version))
    return {workload: _current(own) for workload, own in versions.items()}


def _current(versions: Sequence[tuple[BenchRun, str]]) -> set[str]:
    """Return the latest version, and those of the same commits that a machine still uses."""
    latest = versions[-1][1]
    commits = {run.commit for run, version in versions if version == latest}
    last = {run.hardware.name: version for run, version in versions}
    left = {version for run, version in versions if version != last[run.hardware.name]}
    return {latest} | {version for run, version in versions if run.commit in commits} - left


def all_series(runs: Sequence[BenchRun]) -> list[Series]:
    """Group a history. A dirty tree is a series of its own."""
    groups: dict[tuple[str, ...], list[tuple[BenchRun, Measurement]]] = defaultdict(list)
    for run in sorted(runs, key=lambda e: (e.commit.date, e.commit.depth, e.started)):
        for each in run.measurements:
            key = (run.package, each.name, each.metric, *run.parameters.values(), each.version)
            groups[key].append((run, each))
    current = current_versions(runs)
    result = []
    for _, members in sorted(groups.items()):
        values: dict[Commit, list[float]] = defaultdict(list)
        for run, each in members:
            values[run.commit].append(each.median)
        points = tuple(Point(commit, statistics.median(own)) for commit, own in values.items())
        run, latest = members[-1]
        variant = f"{run.parameters['python']}, {run.parameters['builder']} builder"
        variant += ", uncommitted changes" if run.commit.dirty else ""
        is_current = latest.version in current[run.package, latest.name]
        result.append(Series(run.package, run.hardware, variant, latest, points, is_current))
    return result


def find_shifts(logs: Sequence[float]) -> list[int]:
    """Return where the level changes by more than the noise and `LEAST_SHIFT`.

    A level needs two points, so one disturbed run is no shift.
    """
    if len(logs) < 4:
        return []
    # For normal noise, the median difference of neighbours is 0.95 standard deviations.
    noise = statistics.median(abs(b - a) for a, b in itertools.pairwise(logs)) / 0.95
    # A running median of three keeps the edge of a step where it is, and removes a lone outlier.
    padded = [logs[min(1, len(logs) - 1)], *logs, logs[-2]]
    smooth = [statistics.median(padded[index : index + 3]) for index in range(len(logs))]
    sums = [0.0, *itertools.accumulate(smooth)]

    def gap(start: int, at: int, end: int) -> float:
        return abs((sums[end] - sums[at]) / (end - at) - (sums[at] - sums[start]) / (at - start))

    def strength(start: int, at: int, end: int) -> float:
        return gap(start, at, end) / math.sqrt(1 / (at - start) + 1 / (end - at))

    cuts, spans = [0, len(logs)], [(0, len(logs))]
    while spans:
        start, end = spans.pop()
        best = max(
            ((strength(start, at, end), at) for at in range(start + 2, end - 1)), default=None
        )
        if best and best[0] > 4 * noise:
            cuts.append(best[1])
            spans += [(start, best[1]), (best[1], end)]
    cuts.sort()
    while len(cuts) > 2:
        size, index = min((gap(*cuts[i - 1 : i + 2]), i) for i in range(1, len(cuts) - 1))
        if size > math.log1p(LEAST_SHIFT):
            break
        del cuts[index]
    return cuts[1:-1]
