"""A history as series of points, with the shifts of level in each."""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from wheelbench.history.levels import levelled
from wheelbench.history.run import BenchRun
from wheelbench.history.shifts import shifts_between_pairs, shifts_in_noise
from wheelbench.results import Commit, Hardware, Measurement
from wheelbench.results.metrics import metric_named

# Not even equal wheels differ by less, however many pairs are taken.
_LEAST_ERROR = 0.004
# Counts and peaks repeat by themselves. These errors make a step of 3.5% and of 10% stand out.
_KNOWN_ERRORS = {"instructions": _LEAST_ERROR, "memory": 0.02}


@dataclass(frozen=True)
class Point:
    """The median of what was measured at one commit.

    Points of one `scale` compare directly, within the relative `error`. Others drift apart.
    """

    commit: Commit
    value: float
    scale: str = ""
    error: float = 0.0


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
        if min(point.value for point in self.points) <= 0:
            return []
        more_is_better = metric_named(self.latest.metric).more_is_better
        shifts, first = [], 0
        for _, group in itertools.groupby(self.points, lambda point: point.scale):
            points = list(group)
            starts = [0, *_find_shifts(points), len(points)]
            spans = (points[start:end] for start, end in itertools.pairwise(starts))
            levels = [statistics.median(point.value for point in span) for span in spans]
            for index, (old, new) in zip(starts[1:-1], itertools.pairwise(levels), strict=True):
                shifts.append(LevelShift(first + index, new / old, (new > old) != more_is_better))
            first += len(points)
        return shifts


def _find_shifts(points: Sequence[Point]) -> list[int]:
    logs = [math.log(point.value) for point in points]
    if not points[0].scale:
        return shifts_in_noise(logs)
    return shifts_between_pairs(logs, [point.error for point in points])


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
    for run in sorted(levelled(runs), key=lambda e: (e.commit.date, e.commit.depth, e.started)):
        for each in run.measurements:
            key = (run.package, each.name, each.metric, *run.parameters.values(), each.version)
            groups[key].append((run, each))
    current = current_versions(runs)
    result = []
    for _, members in sorted(groups.items()):
        by_commit: dict[Commit, list[Measurement]] = defaultdict(list)
        for run, each in members:
            by_commit[run.commit].append(each)
        points = tuple(itertools.starmap(_point, by_commit.items()))
        run, latest = members[-1]
        variant = f"{run.parameters['python']}, {run.parameters['builder']} builder"
        variant += ", uncommitted changes" if run.commit.dirty else ""
        is_current = latest.version in current[run.package, latest.name]
        result.append(Series(run.package, run.hardware, variant, latest, points, is_current))
    return result


def _point(commit: Commit, measurements: Sequence[Measurement]) -> Point:
    pairings = [(each.median, each.pairing) for each in measurements if each.pairing]
    if pairings:
        scale = pairings[-1][1].reference
        own = [(median, each.error) for median, each in pairings if each.reference == scale]
        value, error = map(statistics.median, zip(*own, strict=True))
        return Point(commit, value, scale, max(error, _LEAST_ERROR))
    value = statistics.median(each.median for each in measurements)
    kind = metric_named(measurements[0].metric).kind
    return Point(commit, value, kind * (kind in _KNOWN_ERRORS), _KNOWN_ERRORS.get(kind, 0))
