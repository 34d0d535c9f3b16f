"""Sample workloads in pairs of processes, until each has a verdict."""

import contextlib
import dataclasses
import functools
import math
import random
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from wheelbench.bench import memory
from wheelbench.bench.probe import Ended, Listing, Probe, Ready, ids_by_name
from wheelbench.bench.sampler import Pair, Sampler
from wheelbench.bench.sides import Starter
from wheelbench.bench.statistics import LOOKS, Estimate, estimate
from wheelbench.bench.suite import Suite, select
from wheelbench.errors import StepError, UsageError, suggestion
from wheelbench.process import Task
from wheelbench.results import Comparison, Verdict
from wheelbench.results.metrics import BYTES, INSTRUCTIONS, SECONDS, metric_named

_SIDES = ("BASE", "HEAD")
Selected = tuple[Suite, Sequence[str]]
# Results are compared in this many pairs. One that varies among them is no sign of a change.
_PAIRS_WITH_RESULTS = 3
# asv reads such a benchmark's figure from the whole process.
_NEEDS_OWN_PROCESS = re.compile(r"(?:^|\.)peakmem_")
_LEAST_FIGURE = 1e-12


@dataclass(frozen=True)
class Thresholds:
    """The least growth that counts, as a fraction. `time` is also that for instructions."""

    time: float = 0.02
    memory: float = 0.10


@dataclass(eq=False)
class Trial:
    """One workload, until it has a result. `key` is the probes' id for it.

    `failure` is its output, if it has failed on HEAD.
    """

    suite: Suite
    key: str
    test: str
    name: str
    metric: str = SECONDS.name
    is_own_figure: bool = False
    pairs: list[Pair] = field(default_factory=list)
    returned: list[list[Sequence[str]]] = field(default_factory=list)
    result: Comparison | None = None
    failure: str = ""

    def abandon(self, reason: str) -> None:
        """End without an estimate, which only holds at a look."""
        self.result = Comparison(self.name, "inconclusive", reason, pairs=len(self.pairs))

    @property
    def difference(self) -> str:
        """Say what the sides return, if each always returns the same, and not the other's."""
        hashes = {(base[0], head[0]) for base, head in self.returned}
        if len(self.returned) < 2 or len(hashes) > 1 or len({*hashes.pop()}) == 1:
            return ""
        base, head = (shown for _, shown in self.returned[0])
        if base == head:
            return f"returns another result than on BASE, though both start {head}"
        return f"returns {head} on HEAD, and {base} on BASE"


def run_gate(
    task: Task,
    suites: Sequence[Selected],
    starters: Sequence[Starter],
    sampler: Sampler,
    thresholds: Thresholds,
) -> tuple[list[Trial], str]:
    """Give each workload its verdict. Also return what cut the run short, if anything did."""
    judge = functools.partial(look, task, thresholds)
    trials, interruption = sample_workloads(task, suites, starters, sampler, judge)
    if not (trials or interruption):
        paths = ", ".join(str(suite.path) for suite, _ in suites)
        raise UsageError(f"{paths} holds no pytest-benchmark test or asv benchmark to compare.")
    for trial in trials:
        assert trial.result
        reason = "; ".join(filter(None, [trial.result.reason, trial.difference]))
        fields = {"test": trial.test, "metric": trial.metric, "reason": reason}
        trial.result = dataclasses.replace(trial.result, **fields)  # type: ignore[arg-type]
    return trials, interruption


def sample_workloads(
    task: Task,
    suites: Sequence[Selected],
    starters: Sequence[Starter],
    sampler: Sampler,
    judge: Callable[[Trial, int], None],
) -> tuple[list[Trial], str]:
    """Take pairs until `judge`, which is told how many workloads there are, has ended each."""
    by_suite: list[list[Trial]] = [[] for _ in suites]
    number, interruption = 0, ""
    everything: list[Trial] = []
    while not number or _undecided(everything):
        number += 1
        task.activity = f"sampling pair {number}"
        try:
            for selected, trials in zip(suites, by_suite, strict=True):
                for batch in _batches(trials, is_first=number == 1):
                    _run_pair(starters, sampler, selected, trials, batch, number)
        except StepError as error:
            interruption = str(error)
        everything = [trial for trials in by_suite for trial in trials]
        judged = sum(bool(trial.pairs) or trial.result is None for trial in everything)
        for trial in _undecided(everything):
            judge(trial, judged)
            if interruption and trial.result is None:
                trial.abandon("the run was cut short")
    return everything, interruption


def _batches(trials: Sequence[Trial], *, is_first: bool) -> Iterator[Trial | None]:
    """Yield None for the workloads that share their processes, and then each that does not."""
    if is_first or any(not _is_alone(trial) for trial in _undecided(trials)):
        yield None
    yield from filter(_is_alone, _undecided(trials))


def _is_alone(trial: Trial) -> bool:
    return trial.suite.tool == "asv" and _NEEDS_OWN_PROCESS.search(trial.key) is not None


def _undecided(trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.result is None]


def _run_pair(
    starters: Sequence[Starter],
    sampler: Sampler,
    selected: Selected,
    trials: list[Trial],
    alone: Trial | None,
    number: int,
) -> None:
    """Sample undecided workloads in two new processes. The first pair fills `trials`."""
    suite, patterns = selected
    variables = {**sampler.variables(), "WHEELBENCH_RESULTS": "1" * (number <= _PAIRS_WITH_RESULTS)}
    with contextlib.ExitStack() as running:
        order = random.sample(range(2), 2)
        started = {side: running.enter_context(starters[side](suite, variables)) for side in order}
        probes = [started[0], started[1]]
        listings = [probe.listing() for probe in probes]
        if not trials:
            trials += _list_trials(suite, listings, patterns, sampler.metric)
        waiting = [alone] if alone else [e for e in _undecided(trials) if not _is_alone(e)]
        for probe, listing in zip(probes, listings, strict=True):
            probe.choose([trial.key for trial in waiting if trial.key in listing.workloads])
        living = [probe for probe in probes if probe.is_alive]
        for trial in waiting:
            if all(probe.is_alive for probe in living):
                _sample(trial, sampler, probes, listings)


def _list_trials(
    suite: Suite, listings: Sequence[Listing], patterns: Sequence[str], metric: str
) -> list[Trial]:
    known = ids_by_name(*listings)
    trials = [Trial(suite, known[name], name, name, metric) for name in select(known, patterns)]
    if known and not trials:
        hint = suggestion(patterns[0], known)
        raise UsageError(f"No workload matches {', '.join(patterns)}. {hint}")
    base, head = ({ending.name: ending for ending in each.uncollected} for each in listings)
    for file, ending in head.items():
        # What only HEAD skips, or only BASE cannot read, shows in the workloads of the other side.
        if ending.status == "failed" or (file in base and not known):
            name = file or "the suite"
            result = _unpaired(name, [base.get(file), ending])
            trial = Trial(suite, file, name, name, metric, result=result, failure=ending.details)
            trials.append(trial)
    return trials


def _absence(listing: Listing) -> Ended:
    causes = "; ".join(dict.fromkeys(ending.reason for ending in listing.uncollected))
    return Ended("skipped", f"it is not there ({causes})" if causes else "it is not there")


def _sample(trial: Trial, sampler: Sampler, probes: list[Probe], listings: list[Listing]) -> None:
    """Open a workload where it exists. Give it one more pair, or the reason why it has none."""
    absences = [None if trial.key in e.workloads else _absence(e) for e in listings]
    for probe, absence in zip(probes, absences, strict=True):
        if not absence:
            probe.begin_opening()
    states = [absence or probe.opened() for probe, absence in zip(probes, absences, strict=True)]
    ready = [state for state in states if isinstance(state, Ready)]
    if ready:
        trial.name = str(ready[-1].declared.get("name", trial.test))
    can_compare = len(ready) == 2 and all(state.is_timed for state in ready)
    pair = sampler.sample(probes, ready, len(trial.pairs) % 2) if can_compare else {}
    if isinstance(pair, dict):
        states = [pair.get(side, state) for side, state in enumerate(states)]
    # One that is not sampled runs under its own tool, which shows whether that side can run it.
    ends = [
        state if isinstance(state, Ended) else probe.finish(measure=isinstance(pair, dict))
        for probe, state in zip(probes, states, strict=True)
    ]
    if ends[0].reason.startswith("[XPASS(strict)]"):  # The mark is HEAD's, and BASE did run it.
        ends[0] = Ended("passed")
    if any(end.status != "passed" for end in ends):
        trial.result = _unpaired(trial.name, [None if e.status == "passed" else e for e in ends])
        trial.failure = ends[1].details
        if trial.pairs and trial.result.verdict in ("head-only", "skipped"):
            trial.abandon(trial.result.reason)  # BASE has run it before, so it is not new.
    elif isinstance(pair, dict) or "value" in ends[1].declared:
        _add_own_figures(trial, ends, sampler)
    else:
        trial.pairs.append(pair)
        if ends[0].result and ends[1].result:
            trial.returned.append([ends[0].result, ends[1].result])
        if max(pair.medians) <= 0:
            trial.abandon("its timer does not advance within a round")


def _add_own_figures(trial: Trial, ends: Sequence[Ended], sampler: Sampler) -> None:
    """Add the figures that a workload reports itself, as a pair. A rate becomes a time."""
    metric = metric_named(str(ends[1].declared.get("metric", SECONDS.name)))
    figures = [figure for end in ends if (figure := end.figure) is not None and figure >= 0]
    cause = ""
    if sampler.metric != SECONDS.name:
        cause = "which is not counted"
    elif metric.kind == "value":
        cause = f"in {metric.name!r}, and it is not known which way is better"
    elif len(figures) < 2:
        cause = "which is no number from 0 up"
    if cause:
        trial.result = Comparison(trial.name, "skipped", f"it reports a figure of its own, {cause}")
        return
    kinds = {"memory": BYTES, "instructions": INSTRUCTIONS}
    trial.metric, trial.is_own_figure = kinds.get(metric.kind, SECONDS).name, True
    base, head = (max(e, _LEAST_FIGURE) ** (-1 if metric.more_is_better else 1) for e in figures)
    trial.pairs.append(Pair(math.log(head / base), (base, head)))


def _unpaired(name: str, endings: Sequence[Ended | None]) -> Comparison:
    """Report a workload that did not run on both sides. None stands for one where it did.

    One that fails on BASE alone is new, or mended: that is nothing to hold against HEAD.
    """
    base, head = endings
    verdict: Verdict = "skipped" if base and head else "base-only" if head else "head-only"
    if head and head.status == "failed":
        verdict = "failed"
    sides = zip(_SIDES, endings, strict=True)
    reasons = [f"{end.status} on {side}: {end.reason}" for side, end in sides if end]
    if base and head and (base.status, base.reason) == (head.status, head.reason):
        reasons = [f"{head.status} on both sides: {head.reason}"]
    return Comparison(name, verdict, "; ".join(reasons))


def look(task: Task, thresholds: Thresholds, trial: Trial, workloads: int) -> None:
    """Give a workload its verdict, if it is at a look and its pairs are enough."""
    log_ratios = [pair.log_ratio for pair in trial.pairs]
    if trial.pairs and trial.pairs[0].counts:  # Another pair would count the same.
        found = Estimate(*[math.exp(log_ratios[0])] * 3)
    elif len(log_ratios) in LOOKS:
        found = estimate(log_ratios, workloads)
    else:
        return
    is_memory = trial.metric == BYTES.name
    verdict = found.verdict(thresholds.memory if is_memory else thresholds.time)
    base, head = map(statistics.median, zip(*(pair.medians for pair in trial.pairs), strict=True))
    if is_memory and abs(head - base) <= memory.LEAST_GROWTH:
        verdict = "same"
    if verdict == "inconclusive" and len(trial.pairs) < LOOKS[-1]:
        return
    task.write(f"log ratios of {trial.name}: {' '.join(f'{each:.4f}' for each in log_ratios)}")
    is_time = trial.metric == SECONDS.name
    trial.result = Comparison(
        trial.name,
        verdict,
        "by its own figure" if trial.is_own_figure else "",
        **dataclasses.asdict(found),
        pairs=len(trial.pairs),
        base_seconds=base if is_time else None,
        head_seconds=head if is_time else None,
        base=base,
        head=head,
    )
