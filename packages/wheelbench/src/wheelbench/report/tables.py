"""The words and figures that every rendering shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from wheelbench.results import Hardware, Measurement, Outcome, Result

if TYPE_CHECKING:
    from wheelbench.workspace.plan import Job


@dataclass(frozen=True)
class Table:
    """Rows of plain text. Columns whose heading is in `numeric` align to the right."""

    title: str
    headings: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    numeric: tuple[str, ...] = ()


def printable(text: str) -> str:
    """Spell out control characters, so that a name or a log cannot steer the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def title(outcome: Outcome) -> str:
    """Name a step and its job."""
    return f"{outcome.step} {outcome.package} {outcome.target}"


def totals(result: Result) -> str:
    """Count the outcomes by status."""
    counts = Counter(outcome.status for outcome in result.outcomes)
    return (
        f"Steps: {counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped"
    )


def duration(seconds: float) -> str:
    """Show a time with three digits."""
    for unit, size in ("s", 1.0), ("ms", 1e-3), ("µs", 1e-6):
        if seconds >= size:
            return f"{_digits(seconds / size)} {unit}"
    return f"{_digits(seconds * 1e9)} ns"


def rate(measurement: Measurement) -> str:
    """Show a throughput. A megabyte is a million bytes."""
    if measurement.rate is None:
        return ""
    if measurement.unit == "bytes":
        return f"{_digits(measurement.rate / 1e6)} MB/s"
    return f"{_digits(measurement.rate)} {measurement.unit}/s"


def machine(hardware: Hardware) -> str:
    """Describe a machine."""
    cores = f"{hardware.cores} core{'' if hardware.cores == 1 else 's'}"
    return f"{hardware.cpu}, {cores}, {hardware.system} {hardware.architecture}"


def details(outcome: Outcome) -> str:
    """Say in a line what a step gave, or why it gave nothing."""
    parts = [outcome.reason]
    if outcome.step == "build" and outcome.wheel:
        parts = [outcome.wheel, outcome.reason, f"{outcome.builder} builder"]
    elif outcome.step == "verify" and outcome.builder is None and outcome.wheel:
        parts = [outcome.wheel, outcome.reason]
    elif outcome.runner not in (None, "native"):
        parts.append(f"under {outcome.runner}")
    return "; ".join(filter(None, parts))


def summary_table(result: Result) -> Table:
    """One row for each outcome."""
    rows = [
        (each.package, each.target, each.step, each.status, f"{each.seconds:.1f} s", details(each))
        for each in result.outcomes
    ]
    return Table(
        "Summary", ("Package", "Target", "Step", "Status", "Time", "Details"), rows, ("Time",)
    )


def measurement_tables(result: Result) -> list[Table]:
    """One table for each wheel that was measured."""
    headings = ("Workload", "Kind", "Throughput", "Median", "IQR", "Samples")
    return [
        Table(
            f"{outcome.package} {outcome.target} on {machine(outcome.hardware)}",
            headings,
            [_measurement_row(measurement) for measurement in outcome.measurements],
            headings[2:],
        )
        for outcome in result.outcomes
        if outcome.hardware
    ]


def plan_table(jobs: Sequence["Job"]) -> Table:
    """One row for each job."""
    rows = [(job.package.name, str(job.target), ", ".join(job.needs)) for job in jobs]
    return Table(
        f"{len(jobs)} job{'' if len(jobs) == 1 else 's'}", ("Package", "Target", "Needs"), rows
    )


def _measurement_row(each: Measurement) -> tuple[str, ...]:
    spread = f"{each.iqr / each.median:.0%}" if each.median else ""
    return each.name, each.label, rate(each), duration(each.median), spread, str(each.samples)


def _digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")
