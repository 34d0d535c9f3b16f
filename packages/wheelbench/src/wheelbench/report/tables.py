"""The words and figures that every rendering shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from wheelbench.results import Comparison, Hardware, Measurement, Outcome, Result
from wheelbench.results.metrics import BYTES, INSTRUCTIONS, SECONDS, metric_named
from wheelbench.results.wording import counted, verdict_word

if TYPE_CHECKING:
    from wheelbench.workspace.plan import Job


@dataclass(frozen=True)
class Table:
    """Rows of plain text. Columns whose heading is in `numeric` align to the right."""

    title: str
    headings: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    numeric: tuple[str, ...] = ()


def title(outcome: Outcome) -> str:
    """Name a step and its job."""
    return " ".join(filter(None, [outcome.step, outcome.package, outcome.target, _at(outcome)]))


def totals(result: Result) -> str:
    """Count the outcomes by status."""
    counts = Counter(outcome.status for outcome in result.outcomes)
    return (
        f"Steps: {counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped"
    )


def headline(result: Result) -> str:
    """Sum a result up in a word. A comparison that left a question open has not passed."""
    if not result.ok:
        return result.status
    undecided = any(each.step == "compare" and each.status == "skipped" for each in result.outcomes)
    bisected = any(each.step == "bisect" for each in result.outcomes)
    return "inconclusive" if undecided and not bisected else "passed"


duration, size = SECONDS.show, BYTES.show


def figure(value: float, metric: str) -> str:
    """Show a figure of any metric."""
    return metric_named(metric).show(value)


def rate(measurement: Measurement) -> str:
    """Show a throughput, or the instructions for each unit of work."""
    metric = metric_named(measurement.metric)
    derived = metric.for_work(measurement.median, measurement.work, measurement.unit)
    if derived is None:
        return ""
    return f"{derived[0]:,.2f} {derived[1]}" if metric == INSTRUCTIONS else figure(*derived)


def rate_or_median(measurement: Measurement) -> str:
    """Show the rate if the workload declares its work, and otherwise the median."""
    return rate(measurement) or figure(measurement.median, measurement.metric)


def machine(hardware: Hardware) -> str:
    """Describe a machine."""
    if hardware.cpu == "qemu":
        return f"emulated {hardware.system} {hardware.architecture}"
    cores = counted(hardware.cores, "core")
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
    several = len({each.commit for each in result.outcomes} - {None}) > 1
    first = 0 if several else 1
    headings = ("Commit", "Package", "Target", "Step", "Status", "Time", "Details")
    rows = list(map(_summary_row, result.outcomes))
    return Table("Summary", headings[first:], [row[first:] for row in rows], ("Time",))


def figure_tables(result: Result) -> list[Table]:
    """The tables of each wheel that was measured, and of each comparison with its causes."""
    found = []
    for outcome in result.outcomes:
        found += [measurement_table(outcome)] if outcome.measurements else []
        found += comparison_tables(outcome)
        found += (cause_table(each) for each in outcome.comparisons if each.causes)
    return found


def comparison_tables(outcome: Outcome) -> list[Table]:
    """One table for each metric that was judged."""
    metrics = dict.fromkeys(each.metric for each in outcome.comparisons)
    return [_comparison_table(outcome, metric) for metric in metrics]


def cause_table(comparison: Comparison) -> Table:
    """The functions whose cost grew, with their costs for one call."""
    show = metric_named(comparison.metric).show
    rows = [
        (each.function, each.where, show(each.base), show(each.head), show(each.head - each.base))
        for each in comparison.causes
    ]
    what = "needs more memory" if comparison.metric == BYTES.name else "is slower"
    headings = ("Function", "Where", "Base", "Head", "Added")
    return Table(f"Why {comparison.name} {what}", headings, rows, headings[2:])


def plan_tables(jobs: Sequence["Job"], skipped: Sequence[Outcome]) -> list[Table]:
    """One row for each job, and one for each target that no job can serve."""
    rows = [(job.package.name, str(job.target), ", ".join(job.needs)) for job in jobs]
    tables = [Table(counted(len(jobs), "job"), ("Package", "Target", "Needs"), rows)]
    if rows := [(each.package, each.target, each.reason) for each in skipped]:
        tables.append(Table(f"{len(rows)} skipped", ("Package", "Target", "Details"), rows))
    return tables


def _summary_row(each: Outcome) -> tuple[str, ...]:
    commit, time = str(each.commit or ""), f"{each.seconds:.1f} s"
    return commit, each.package, each.target, each.step, each.status, time, details(each)


def _at(outcome: Outcome) -> str:
    return f"at {outcome.commit}" if outcome.commit else ""


def measurement_table(outcome: Outcome) -> Table:
    """One row for each workload."""
    has_counts = all(each.metric == INSTRUCTIONS.name for each in outcome.measurements)
    derived = "Count" if has_counts else "Throughput"
    headings = ("Workload", "Kind", derived, "Median", "IQR", "Samples", "Memory")
    where = f"on {machine(outcome.hardware)}" if outcome.hardware else ""
    heading = " ".join(filter(None, [outcome.package, outcome.target, _at(outcome), where]))
    return Table(heading, headings, list(map(_measurement_row, outcome.measurements)), headings[2:])


def _measurement_row(each: Measurement) -> tuple[str, ...]:
    spread = f"{each.iqr / each.median:.0%}" if each.median and each.samples > 1 else ""
    median = figure(each.median, each.metric)
    peak = "" if each.peak_bytes is None else size(each.peak_bytes)
    return each.name, each.label, rate(each), median, spread, str(each.samples), peak


def _comparison_table(outcome: Outcome, metric: str) -> Table:
    headings = ("Workload", "Verdict", "Ratio", "Interval", "Base", "Head", "Pairs", "Details")
    rows = [_comparison_row(each) for each in outcome.comparisons if each.metric == metric]
    kept = [n for n in range(len(headings)) if n < 3 or any(row[n] for row in rows)]
    what = {SECONDS.name: "time", BYTES.name: "peak memory"}.get(metric, metric)
    shown = [tuple(row[n] for n in kept) for row in (headings, *rows)]
    return Table(
        f"{title(outcome)}: HEAD's {what} over BASE's", shown[0], shown[1:], headings[2:-1]
    )


def _comparison_row(each: Comparison) -> tuple[str, ...]:
    ratio = interval = base = head = pairs = ""
    sides = each.base_seconds or each.base, each.head_seconds or each.head
    if sides[0] is not None and sides[1] is not None:
        ratio, base, head = f"{each.ratio:.3f}", *(figure(e or 0, each.metric) for e in sides)
    if ratio and each.pairs > 1:
        interval, pairs = f"{each.low:.3f} to {each.high:.3f}", str(each.pairs)
    word = verdict_word(each.verdict, each.metric, each.accepted)
    reason = "; ".join(filter(None, [each.accepted, each.reason]))
    return each.name, word, ratio, interval, base, head, pairs, reason
