"""Arrange a result for the page: by package and target, and by workload and hardware."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from wheelbench.history.levels import levelled
from wheelbench.history.run import BenchRun
from wheelbench.history.series import current_versions
from wheelbench.report import tables
from wheelbench.report.tables import Table
from wheelbench.results import STATUS_ORDER, Outcome, Result
from wheelbench.results.metrics import metric_named


@dataclass(frozen=True)
class Grid:
    """The outcomes of each package on each target, with their places in the result.

    A pure package has no column. It has one row in `pure`, whatever targets it is tested on.
    """

    packages: list[str]
    targets: list[str]
    cells: dict[tuple[str, str], list[tuple[int, Outcome]]]
    pure: dict[str, list[tuple[int, Outcome]]]


def grid_of(result: Result) -> Grid:
    """Keep one outcome of each step: that of the latest commit, and of those the gravest."""
    kept: dict[tuple[str, str], dict[str, tuple[int, Outcome]]] = defaultdict(dict)

    def rank(outcome: Outcome) -> tuple[int, int]:
        return outcome.commit.depth if outcome.commit else 0, STATUS_ORDER.index(outcome.status)

    for index, outcome in enumerate(result.outcomes):
        steps = kept[outcome.package, outcome.target]
        if outcome.step not in steps or rank(outcome) >= rank(steps[outcome.step][1]):
            steps[outcome.step] = index, outcome
    pure: dict[str, list[tuple[int, Outcome]]] = {p: [] for p, target in kept if target == "any"}
    cells = {}
    for (package, target), steps in kept.items():
        if package in pure:
            pure[package] += steps.values()
        else:
            cells[package, target] = list(steps.values())
    packages = list(dict.fromkeys(package for package, _ in cells))
    return Grid(packages, list(dict.fromkeys(target for _, target in cells)), cells, pure)


def sizes_table(result: Result) -> Table:
    """One row for each wheel."""
    sizes = {each.wheel: each.wheel_size for each in result.outcomes if each.wheel_size}
    rows = [(str(wheel), tables.size(size)) for wheel, size in sizes.items()]
    return Table("Wheels", ("Wheel", "Size"), rows, ("Size",))


def side_by_side(result: Result, history: Sequence[BenchRun]) -> Table | None:
    """Return each workload's speed, here or as last recorded, if several machines have run any."""
    commits = {outcome.commit for outcome in result.outcomes}

    def rank(source: BenchRun | Outcome) -> tuple[bool, int, int]:
        """A range's result has several commits, and its newest may have been recorded earlier."""
        commit = source.commit
        return commit in commits, commit.date if commit else 0, commit.depth if commit else 0

    sources = sorted(list[BenchRun | Outcome]([*levelled(history), *result.outcomes]), key=rank)
    current = _comparable_versions(result, history)
    found: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)
    headings: dict[tuple[str, str], str] = {}
    for source in sources:
        for each in source.measurements:
            is_speed = each.median > 0 and metric_named(each.metric).kind in ("time", "throughput")
            if source.hardware and is_speed and each.version in current[source.package, each.name]:
                column = source.hardware.name, source.target
                where = f"{tables.machine(source.hardware)}, {source.target.partition('-')[0]}"
                headings[column] = where + (f", at {source.commit}" if source.commit else "")
                found[f"{source.package}: {each.name}"][column] = tables.rate_or_median(each)
    if len({machine for machine, _ in headings}) < 2:
        return None
    columns = sorted(headings)
    rows = [(name, *(own.get(each, "") for each in columns)) for name, own in found.items()]
    machines = tuple(headings[each] for each in columns)
    return Table("Speed across hardware", ("Workload", *machines), rows, machines)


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
