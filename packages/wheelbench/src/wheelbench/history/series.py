"""A history as series of points, with the steps in each."""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from wheelbench.history.entry import Entry, kind_of
from wheelbench.results import Commit, Hardware, Measurement

# asv's own default for a regression.
LEAST_STEP = 0.05


@dataclass(frozen=True)
class Point:
    """The median of what was measured at one commit."""

    commit: Commit
    value: float


@dataclass(frozen=True)
class Change:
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
    def changes(self) -> list[Change]:
        """Its steps, oldest first."""
        values = [point.value for point in self.points]
        if min(values) <= 0:
            return []
        starts = [0, *find_steps([math.log(value) for value in values]), len(values)]
        levels = [statistics.median(values[a:b]) for a, b in itertools.pairwise(starts)]
        more_is_better = kind_of(self.latest.metric) == "throughput"
        return [
            Change(index, after / before, (after > before) != more_is_better)
            for index, (before, after) in zip(starts[1:-1], itertools.pairwise(levels), strict=True)
        ]


def current_versions(entries: Iterable[Entry]) -> dict[tuple[str, str], set[str]]:
    """Return the versions that today's workloads have, by package and name.

    Machines can differ in it, as when git gives a data file other line ends on Windows.
    """
    runs: dict[tuple[str, str], list[tuple[Entry, str]]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.started):
        for each in entry.measurements:
            runs[entry.package, each.name].append((entry, each.version))
    return {workload: _current(own) for workload, own in runs.items()}


def _current(runs: Sequence[tuple[Entry, str]]) -> set[str]:
    """The latest version, and any that shares a commit with it and that no machine has left."""
    latest = runs[-1][1]
    commits = {entry.commit for entry, version in runs if version == latest}
    last = {entry.hardware.name: version for entry, version in runs}
    left = {version for entry, version in runs if version != last[entry.hardware.name]}
    return {latest} | {version for entry, version in runs if entry.commit in commits} - left


def all_series(entries: Sequence[Entry]) -> list[Series]:
    """Group a history. A dirty tree is a series of its own."""
    groups: dict[tuple[str, ...], list[tuple[Entry, Measurement]]] = defaultdict(list)
    for entry in sorted(entries, key=lambda e: (e.commit.date, e.commit.depth, e.started)):
        for each in entry.measurements:
            key = entry.package, each.name, each.metric, *entry.parameters.values(), each.version
            groups[key].append((entry, each))
    current = current_versions(entries)
    result = []
    for _, members in sorted(groups.items()):
        values: dict[Commit, list[float]] = defaultdict(list)
        for entry, each in members:
            values[entry.commit].append(each.median)
        points = tuple(Point(commit, statistics.median(run)) for commit, run in values.items())
        entry, latest = members[-1]
        variant = f"{entry.parameters['python']}, {entry.parameters['builder']} builder"
        variant += ", uncommitted changes" if entry.commit.dirty else ""
        is_current = latest.version in current[entry.package, latest.name]
        result.append(Series(entry.package, entry.hardware, variant, latest, points, is_current))
    return result


def find_steps(logs: Sequence[float]) -> list[int]:
    """Return where the level changes by more than the noise and `LEAST_STEP`.

    A level needs two points, so one disturbed run is no step.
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
        if size > math.log1p(LEAST_STEP):
            break
        del cuts[index]
    return cuts[1:-1]
