"""The compare step: is HEAD slower than BASE?"""

import contextlib
import dataclasses
import os
import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wheelbench.bench.pairing import InterruptedPairError, Pair, sample_pair
from wheelbench.bench.probe import Ended, Probe, Ready, start_probe
from wheelbench.bench.suite import Suite, select
from wheelbench.bench.verdict import LOOKS, estimate
from wheelbench.errors import UsageError, suggestion
from wheelbench.process import Task
from wheelbench.results import Comparison, Verdict
from wheelbench.target import Target
from wheelbench.target.environment import Environment, Siblings, create_environment
from wheelbench.target.installation import install_wheels

_SIDES = ("BASE", "HEAD")


@dataclass(frozen=True)
class Side:
    """The wheels to install, each with its extras, and the siblings that they may need."""

    wheels: Sequence[tuple[Path, Sequence[str]]]
    siblings: Siblings


@dataclass(frozen=True, kw_only=True)
class GateRequest:
    """Each suite comes with the patterns that select its workloads."""

    base: Side
    head: Side
    target: Target
    suites: Sequence[tuple[Suite, Sequence[str]]]
    requirements: Sequence[str]
    root: Path
    threshold: float


@dataclass
class _Trial:
    """One workload, until it has a result."""

    test: str
    name: str
    pairs: list[Pair] = field(default_factory=list)
    result: Comparison | None = None


def compare_sides(task: Task, request: GateRequest) -> tuple[Comparison, ...]:
    """Sample every workload until it has a verdict, or the last look has been taken."""
    environments = [_install(task, request, side) for side in (request.base, request.head)]
    suites: list[list[_Trial] | None] = [None] * len(request.suites)
    number = 0
    while any(trials is None or _undecided(trials) for trials in suites):
        number += 1
        task.activity = f"sampling pair {number}"
        for index, (suite, patterns) in enumerate(request.suites):
            trials = suites[index]
            if trials is None or _undecided(trials):
                suites[index] = _run_pair(environments, suite, patterns, trials)
        everything = [trial for trials in suites for trial in trials or ()]
        judged = sum(bool(trial.pairs) or trial.result is None for trial in everything)
        for trial in _undecided(everything):
            _look(task, trial, judged, request.threshold)
    if not everything:
        paths = ", ".join(str(suite.path) for suite, _ in request.suites)
        raise UsageError(f"{paths} holds no pytest-benchmark test or asv benchmark to compare.")
    return tuple(
        dataclasses.replace(trial.result, test=trial.test) for trial in everything if trial.result
    )


def _undecided(trials: Sequence[_Trial]) -> list[_Trial]:
    return [trial for trial in trials if trial.result is None]


def _install(task: Task, request: GateRequest, side: Side) -> Environment:
    requirements = [each for suite, _ in request.suites for each in suite.requirements]
    # Each side gets a folder of its own, and the two paths are equally long.
    with task.elsewhere():
        environment = create_environment(task, request.target, side.siblings)
    install_wheels(environment, side.wheels, [*requirements, *request.requirements], request.root)
    return environment


def _run_pair(
    environments: Sequence[Environment],
    suite: Suite,
    patterns: Sequence[str],
    trials: list[_Trial] | None,
) -> list[_Trial]:
    # The sides share a seed, which cancels its effect within a pair; pairs differ, so none decides.
    seed = {"PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED") or str(random.randrange(1, 2**32))}
    with contextlib.ExitStack() as running:
        started = {
            side: running.enter_context(start_probe(environments[side], suite, seed))
            for side in random.sample(range(2), 2)
        }
        probes = [started[0], started[1]]
        listings = [probe.listing() for probe in probes]
        trials = _enrol(listings, patterns) if trials is None else trials
        for trial in _undecided(trials):
            endings = [None if trial.test in names else _absence(why) for names, why in listings]
            if any(endings):
                trial.result = _unpaired(trial.name, endings)
        waiting = _undecided(trials)
        for probe in probes:
            probe.choose([trial.test for trial in waiting])
        for trial in waiting:
            if all(probe.is_alive for probe in probes):
                _sample(trial, probes)
    return trials


def _enrol(
    listings: Sequence[tuple[list[str], list[Ended]]], patterns: Sequence[str]
) -> list[_Trial]:
    known = dict.fromkeys(name for names, _ in listings for name in names)
    trials = [_Trial(name, name) for name in select(known, patterns)]
    if known and not trials:
        hint = suggestion(patterns[0], known)
        raise UsageError(f"No workload matches {', '.join(patterns)}. {hint}")
    base, head = ({trouble.name: trouble for trouble in troubles} for _, troubles in listings)
    for file, trouble in head.items():
        # What only HEAD skips, or only BASE cannot read, shows in the workloads of the other side.
        if trouble.ended == "failed" or (file in base and not known):
            name = file or "the suite"
            trials.append(_Trial(name, name, result=_unpaired(name, [base.get(file), trouble])))
    return trials


def _absence(troubles: Sequence[Ended]) -> Ended:
    causes = "; ".join(dict.fromkeys(trouble.reason for trouble in troubles))
    return Ended("skipped", f"it is not there ({causes})" if causes else "it is not there")


def _sample(trial: _Trial, probes: Sequence[Probe]) -> None:
    for probe in probes:
        probe.begin_opening()
    states = [probe.opened() for probe in probes]
    ready = [state for state in states if isinstance(state, Ready)]
    if ready:
        trial.name = str(ready[-1].declared.get("name", trial.test))
    pair = None
    if len(ready) == 2 and all(state.is_timed for state in ready):
        try:
            pair = sample_pair(probes)
        except InterruptedPairError as error:
            states[error.side] = error.ended
    ends = [
        state if isinstance(state, Ended) else probe.finish()
        for probe, state in zip(probes, states, strict=True)
    ]
    if any(end.ended != "passed" for end in ends):
        trial.result = _unpaired(trial.name, [None if e.ended == "passed" else e for e in ends])
    elif pair is None or "value" in ends[1].declared:
        trial.result = Comparison(trial.name, "skipped", "it reports a figure of its own")
    else:
        trial.pairs.append(pair)


def _unpaired(name: str, endings: Sequence[Ended | None]) -> Comparison:
    """Report a workload that did not run on both sides. None stands for one where it did.

    One that fails on BASE alone is new, or mended: that is nothing to hold against HEAD.
    """
    base, head = endings
    verdict: Verdict = "skipped" if base and head else "base-only" if head else "head-only"
    if head and head.ended == "failed":
        verdict = "failed"
    sides = zip(_SIDES, endings, strict=True)
    reasons = [f"{end.ended} on {side}: {end.reason}" for side, end in sides if end]
    if base and head and (base.ended, base.reason) == (head.ended, head.reason):
        reasons = [f"{head.ended} on both sides: {head.reason}"]
    return Comparison(name, verdict, "; ".join(reasons))


def _look(task: Task, trial: _Trial, workloads: int, threshold: float) -> None:
    if len(trial.pairs) not in LOOKS:
        return
    log_ratios = [pair.log_ratio for pair in trial.pairs]
    found = estimate(log_ratios, workloads)
    verdict = found.verdict(threshold)
    if verdict == "inconclusive" and len(trial.pairs) < LOOKS[-1]:
        return
    task.write(f"log ratios of {trial.name}: {' '.join(f'{each:.4f}' for each in log_ratios)}")
    base, head = map(statistics.median, zip(*(pair.seconds for pair in trial.pairs), strict=True))
    trial.result = Comparison(
        trial.name,
        verdict,
        **dataclasses.asdict(found),
        pairs=len(trial.pairs),
        base_seconds=base,
        head_seconds=head,
    )
