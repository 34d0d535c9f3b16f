"""The compare step: is HEAD slower than BASE?"""

import contextlib
import dataclasses
import functools
import random
import statistics
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wheelbench.bench.probe import Ended, Listing, Probe, Ready, ids_by_name, start_probe
from wheelbench.bench.sampler import Pair, Sampler, TimeSampler
from wheelbench.bench.statistics import LOOKS, estimate
from wheelbench.bench.suite import Suite, select
from wheelbench.errors import StepError, UsageError, suggestion
from wheelbench.process import Task
from wheelbench.results import Comparison, Status, Verdict
from wheelbench.results.wording import verdict_word
from wheelbench.target import Target
from wheelbench.target.environment import Siblings
from wheelbench.target.installation import install_wheels
from wheelbench.target.runner import create_environment

_SIDES = ("BASE", "HEAD")
_Selected = tuple[Suite, Sequence[str]]
# Starts a probe of a suite on one side, with more environment variables.
Starter = Callable[[Suite, Mapping[str, str]], contextlib.AbstractContextManager[Probe]]


@dataclass(frozen=True)
class Side:
    """The wheels to install, each with its extras, and the siblings that they may need."""

    wheels: Mapping[Path, Sequence[str]]
    siblings: Siblings


@dataclass(frozen=True, kw_only=True)
class GateRequest:
    """Each suite comes with the patterns that select its workloads."""

    base: Side
    head: Side
    target: Target
    suites: Sequence[_Selected]
    requirements: Sequence[str]
    root: Path
    threshold: float


@dataclass(frozen=True)
class GateResult:
    """A comparison for each workload, and what cut the run short, if anything did."""

    comparisons: tuple[Comparison, ...]
    interruption: str = ""


@dataclass
class _Trial:
    """One workload, until it has a result. `key` is the probes' id for it."""

    key: str
    test: str
    name: str
    pairs: list[Pair] = field(default_factory=list)
    result: Comparison | None = None

    def abandon(self, reason: str) -> None:
        """End without an estimate, which only holds at a look."""
        self.result = Comparison(self.name, "inconclusive", reason, pairs=len(self.pairs))


def compare_sides(task: Task, request: GateRequest) -> GateResult:
    """Install both sides, and compare their times."""
    starters = [_install(task, request, side) for side in (request.base, request.head)]
    return run_gate(task, request, starters, TimeSampler())


def run_gate(
    task: Task, request: GateRequest, starters: Sequence[Starter], sampler: Sampler
) -> GateResult:
    """Sample every workload until it has a verdict, the last look is taken, or time is up."""
    suites: list[list[_Trial]] = [[] for _ in request.suites]
    number, interruption = 0, ""
    everything: list[_Trial] = []
    while not number or _undecided(everything):
        number += 1
        task.activity = f"sampling pair {number}"
        try:
            for selected, trials in zip(request.suites, suites, strict=True):
                if number == 1 or _undecided(trials):
                    _run_pair(starters, sampler, selected, trials)
        except StepError as error:
            interruption = str(error)
        everything = [trial for trials in suites for trial in trials]
        judged = sum(bool(trial.pairs) or trial.result is None for trial in everything)
        for trial in _undecided(everything):
            _look(task, trial, judged, request.threshold)
            if interruption and trial.result is None:
                trial.abandon("the run was cut short")
    if not (everything or interruption):
        paths = ", ".join(str(suite.path) for suite, _ in request.suites)
        raise UsageError(f"{paths} holds no pytest-benchmark test or asv benchmark to compare.")
    results = (dataclasses.replace(t.result, test=t.test) for t in everything if t.result)
    return GateResult(tuple(results), interruption)


def status_of(result: GateResult, threshold: float) -> tuple[Status, str]:
    """Return the step's status and reason. To pass, it has to judge every timed workload."""
    counts = Counter(each.verdict for each in result.comparisons)
    tally = ", ".join(f"{count} {verdict_word(verdict)}" for verdict, count in counts.items())
    parts = [tally, f"threshold {100 * threshold:.3g}%", result.interruption]
    status: Status = "passed"
    if result.interruption or counts.keys() & {"slower", "failed", "base-only"}:
        status = "failed"
    elif counts["inconclusive"]:
        status = "skipped"
    elif not counts.keys() & {"same", "faster"}:
        status, parts = "skipped", [tally, "no workload was timed on both sides"]
    return status, "; ".join(filter(None, parts))


def _undecided(trials: Sequence[_Trial]) -> list[_Trial]:
    return [trial for trial in trials if trial.result is None]


def _install(task: Task, request: GateRequest, side: Side) -> Starter:
    requirements = [each for suite, _ in request.suites for each in suite.requirements]
    # Each side gets a folder of its own, and the two paths are equally long.
    with task.elsewhere():
        environment = create_environment(task, request.target, side.siblings)
    install_wheels(environment, side.wheels, [*requirements, *request.requirements], request.root)
    return functools.partial(start_probe, environment)


def _run_pair(
    starters: Sequence[Starter], sampler: Sampler, selected: _Selected, trials: list[_Trial]
) -> None:
    """Sample each undecided workload in two new processes. The first pair fills `trials`."""
    (suite, patterns), variables = selected, sampler.variables()
    with contextlib.ExitStack() as running:
        order = random.sample(range(2), 2)
        started = {side: running.enter_context(starters[side](suite, variables)) for side in order}
        probes = [started[0], started[1]]
        listings = [probe.listing() for probe in probes]
        if not trials:
            trials += _list_trials(listings, patterns)
        waiting = _undecided(trials)
        for probe, listing in zip(probes, listings, strict=True):
            probe.choose([trial.key for trial in waiting if trial.key in listing.workloads])
        living = [probe for probe in probes if probe.is_alive]
        for trial in waiting:
            if all(probe.is_alive for probe in living):
                _sample(trial, sampler, probes, listings)


def _list_trials(listings: Sequence[Listing], patterns: Sequence[str]) -> list[_Trial]:
    known = ids_by_name(*listings)
    trials = [_Trial(known[name], name, name) for name in select(known, patterns)]
    if known and not trials:
        hint = suggestion(patterns[0], known)
        raise UsageError(f"No workload matches {', '.join(patterns)}. {hint}")
    base, head = ({ending.name: ending for ending in each.uncollected} for each in listings)
    for file, ending in head.items():
        # What only HEAD skips, or only BASE cannot read, shows in the workloads of the other side.
        if ending.status == "failed" or (file in base and not known):
            name = file or "the suite"
            result = _unpaired(name, [base.get(file), ending])
            trials.append(_Trial(file, name, name, result=result))
    return trials


def _absence(listing: Listing) -> Ended:
    causes = "; ".join(dict.fromkeys(ending.reason for ending in listing.uncollected))
    return Ended("skipped", f"it is not there ({causes})" if causes else "it is not there")


def _sample(trial: _Trial, sampler: Sampler, probes: list[Probe], listings: list[Listing]) -> None:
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
        if trial.pairs and trial.result.verdict in ("head-only", "skipped"):
            trial.abandon(trial.result.reason)  # BASE has run it before, so it is not new.
    elif isinstance(pair, dict) or "value" in ends[1].declared:
        trial.result = Comparison(trial.name, "skipped", "it reports a figure of its own")
    else:
        trial.pairs.append(pair)
        if max(pair.medians) <= 0:
            trial.abandon("its timer does not advance within a round")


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


def _look(task: Task, trial: _Trial, workloads: int, threshold: float) -> None:
    """Give a workload its verdict, if it is at a look and its pairs are enough."""
    if len(trial.pairs) not in LOOKS:
        return
    log_ratios = [pair.log_ratio for pair in trial.pairs]
    found = estimate(log_ratios, workloads)
    verdict = found.verdict(threshold)
    if verdict == "inconclusive" and len(trial.pairs) < LOOKS[-1]:
        return
    task.write(f"log ratios of {trial.name}: {' '.join(f'{each:.4f}' for each in log_ratios)}")
    base, head = map(statistics.median, zip(*(pair.medians for pair in trial.pairs), strict=True))
    trial.result = Comparison(
        trial.name,
        verdict,
        **dataclasses.asdict(found),
        pairs=len(trial.pairs),
        base_seconds=base,
        head_seconds=head,
    )
