"""Arrange a result for the page: by package and target, and by workload and hardware."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from wheelbench.history.run import BenchRun
from wheelbench.history.series import current_versions
from wheelbench.report import tables
from wheelbench.report.tables import Table
from wheelbench.results import STATUS_ORDER, Measurement, Outcome, Result
from wheelbench.results.metrics import metric_named


@dataclass(frozen=True)
class Grid:
    """The outcomes of each package on each target, with their places in the result."""

    packages: list[str]
    targets: list[str]
    cells: dict[tuple[str, str], list[tuple[int, Outcome]]]


@dataclass(frozen=True)
class Bar:
    """One machine's figure. `share` is its speed, as a part of the fastest one's."""

    where: str
    text: str
    share: float


def grid_of(result: Result) -> Grid:
    """Keep one outcome of each step: that of the latest commit, and of those the gravest."""
    kept: dict[tuple[str, str], dict[str, tuple[int, Outcome]]] = defaultdict(dict)

    def rank(outcome: Outcome) -> tuple[int, int]:
        return outcome.commit.depth if outcome.commit else 0, STATUS_ORDER.index(outcome.status)

    for index, outcome in enumerate(result.outcomes):
        steps = kept[outcome.package, outcome.target]
        if outcome.step not in steps or rank(outcome) >= rank(steps[outcome.step][1]):
            steps[outcome.step] = index, outcome
    packages = list(dict.fromkeys(package for package, _ in kept))
    targets = list(dict.fromkeys(target for _, target in kept))
    return Grid(packages, targets, {key: list(steps.values()) for key, steps in kept.items()})


def sizes_table(result: Result) -> Table:
    """One row for each wheel."""
    sizes = {each.wheel: each.wheel_size for each in result.outcomes if each.wheel_size}
    rows = [(str(wheel), tables.size(size)) for wheel, size in sizes.items()]
    return Table("Wheels", ("Wheel", "Size"), rows, ("Size",))


def side_by_side(result: Result, history: Sequence[BenchRun]) -> dict[str, list[Bar]]:
    """Return each timed workload's speed on every machine: in this result, or as last recorded."""
    commits = {outcome.commit for outcome in result.outcomes}

    def rank(source: BenchRun | Outcome) -> tuple[bool, int, int]:
        """A range's result has several commits, and its newest may have been recorded earlier."""
        commit = source.commit
        return commit in commits, commit.date if commit else 0, commit.depth if commit else 0

    sources = sorted(list[BenchRun | Outcome]([*history, *result.outcomes]), key=rank)
    current = _comparable_versions(result, history)
    found: dict[str, dict[tuple[str, str], tuple[str, Measurement]]] = defaultdict(dict)
    for source in sources:
        for each in source.measurements:
            is_speed = each.median > 0 and metric_named(each.metric).kind in ("time", "throughput")
            if source.hardware and is_speed and each.version in current[source.package, each.name]:
                where = f"{tables.machine(source.hardware)}, {source.target.partition('-')[0]}"
                where += f", at {source.commit}" if source.commit else ""
                name = f"{source.package}: {each.name}"
                found[name][source.hardware.name, source.target] = where, each
    return {name: _bars(list(machines.values())) for name, machines in found.items()}


def _comparable_versions(
    result: Result, history: Sequence[BenchRun]
) -> dict[tuple[str, str], set[str]]:
    """The history's current versions of each workload, unless the result has another."""
    own = defaultdict(set)
    for outcome in result.outcomes:
        for each in outcome.measurements:
            own[outcome.package, each.name].add(each.version)
    current = current_versions(history)
    return current | {key: new for key, new in own.items() if not new <= current.get(key, set())}


def _bars(figures: Sequence[tuple[str, Measurement]]) -> list[Bar]:
    speeds = [e.median ** (1 if metric_named(e.metric).more_is_better else -1) for _, e in figures]
    bars = [
        Bar(where, tables.rate_or_median(each), speed / max(speeds))
        for (where, each), speed in zip(figures, speeds, strict=True)
    ]
    return sorted(bars, key=lambda bar: -bar.share)
