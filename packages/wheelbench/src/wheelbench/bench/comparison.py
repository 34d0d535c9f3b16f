"""The compare step: is HEAD slower than BASE, does it need more memory, and why?"""

import dataclasses
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelbench.bench import memory
from wheelbench.bench.acceptance import Acceptance, accept, unmatched
from wheelbench.bench.counting import Counted, CountSampler
from wheelbench.bench.gate import Selected, Thresholds, Trial, run_gate
from wheelbench.bench.probe import Ended
from wheelbench.bench.profiler import Profiler
from wheelbench.bench.profiles import causes_between, readable, scaled
from wheelbench.bench.sampler import TimeSampler
from wheelbench.bench.sides import Side, at_once, install_sides, starter_of
from wheelbench.bench.witness import has_only_moved
from wheelbench.errors import StepError
from wheelbench.process import Task
from wheelbench.results import Comparison, Status
from wheelbench.results.metrics import BYTES, SECONDS
from wheelbench.results.profile import Profile, write_profiles
from wheelbench.results.wording import verdict_word
from wheelbench.storage import file_words
from wheelbench.target import Target
from wheelbench.workspace.output import mark_as_output


@dataclass(frozen=True, kw_only=True)
class GateRequest:
    """Each suite comes with the patterns that select its workloads.

    `symbols` has folders of unstripped binaries. Unless `profiles` names a folder for its files,
    only the figure itself is judged, and no cause is looked for.
    """

    base: Side
    head: Side
    target: Target
    suites: Sequence[Selected]
    requirements: Sequence[str]
    root: Path
    thresholds: Thresholds
    instructions: bool
    acceptances: Sequence[Acceptance]
    symbols: Sequence[Path]
    profiles: Path | None
    with_memory: bool


@dataclass(frozen=True)
class GateResult:
    """The comparisons, what cut the run short, and the output of the first workload that failed."""

    comparisons: tuple[Comparison, ...]
    interruption: str = ""
    runner: str = "native"
    failure: str = ""


def compare_sides(task: Task, request: GateRequest) -> GateResult:
    """Install both sides, and compare them."""
    return _Comparing(task, request).run()


def status_of(result: GateResult, threshold: float) -> tuple[Status, str]:
    """Return the step's status and reason. To pass, it has to judge every timed workload."""
    counts = Counter(each.verdict for each in result.comparisons if not each.accepted)
    words = Counter(
        verdict_word(each.verdict, each.metric, each.accepted)
        for each in result.comparisons
        if (each.metric, each.verdict) != (BYTES.name, "same") or each.pairs > 1
    )
    tally = ", ".join(f"{count} {word}" for word, count in words.items())
    parts = [tally, f"threshold {100 * threshold:.3g}%", result.interruption]
    status: Status = "passed"
    if result.interruption or counts.keys() & {"slower", "failed", "base-only"}:
        status = "failed"
    elif counts["inconclusive"]:
        status = "skipped"
    elif not (counts.keys() & {"same", "faster"} or words["accepted"]):
        status, parts = "skipped", [tally, "no workload was timed on both sides"]
    return status, "; ".join(filter(None, parts))


class _Comparing:
    def __init__(self, task: Task, request: GateRequest) -> None:
        self._task, self._request = task, request
        self._counter = CountSampler(task, request.target) if request.instructions else None
        needed = [each for suite, _ in request.suites for each in suite.requirements]
        needed += request.requirements
        sides = request.base, request.head
        self._environments = install_sides(task, request.target, sides, needed, request.root)
        self._profiler = Profiler(task, self._environments, request.symbols)
        self._memory: dict[Trial, Comparison] = {}

    def run(self) -> GateResult:
        task, request, counter = self._task, self._request, self._counter
        starters = list(map(starter_of, self._environments))
        if counter:
            starters = counter.starters(self._environments, [s for s, _ in request.suites])
        sampler = counter or TimeSampler()
        trials, interruption = run_gate(task, request.suites, starters, sampler, request.thresholds)
        called = [each for each in trials if each.pairs and not each.is_own_figure]
        try:
            if request.with_memory and not interruption:
                self._judge_memory(called)
            for trial in called if request.profiles and not interruption else ():
                if trial.result and trial.result.verdict == "slower":
                    trial.result = self._explained(trial, trial.result)
        except StepError as error:
            interruption = str(error)
        found: list[Comparison] = []
        for trial in trials:
            if trial.difference:
                task.note(f"warning: {trial.name} {trial.difference}")
            found += (accept(e, request.acceptances) for e in filter(None, [trial.result]))
            found += filter(None, [self._memory.get(trial)])
        for remark in unmatched(request.acceptances, found):
            task.note(remark)
        failure = next((each.failure for each in trials if each.failure), "")
        return GateResult(
            tuple(found), interruption, counter.name if counter else "native", failure
        )

    def _judge_memory(self, trials: Sequence[Trial]) -> None:
        self._task.activity = "measuring memory"
        for suite in dict.fromkeys(trial.suite for trial in trials):
            own = [each for each in trials if each.suite == suite]
            calls = self._compare_memory(own, None, {})
            # Threads may allocate in another order each time, so growth has to show twice.
            if grown := [each for each in own if self._memory[each].verdict == "slower"]:
                symbols = memory.symbols_for(self._task.scratch / "symbols", self._request.symbols)
                self._compare_memory(grown, symbols, calls)

    def _compare_memory(
        self, trials: Sequence[Trial], symbols: Path | None, calls: Mapping[str, memory.Calls]
    ) -> dict[str, memory.Calls]:
        """Give each trial its entry, and return the numbers of calls that HEAD made."""
        request, suite, keys = self._request, trials[0].suite, [each.key for each in trials]
        threshold = request.thresholds.memory
        sides = at_once(
            lambda side: memory.measure_memory(side, suite, keys, symbols, calls),
            self._environments,
        )
        made = {}
        for trial in trials:
            assert trial.result
            base, head = (side[trial.key] for side in sides)
            if isinstance(base, Ended) or isinstance(head, Ended):
                ended = next(each for each in (head, base) if isinstance(each, Ended))
                self._memory.setdefault(trial, memory.unmeasured(trial.result, ended))
                continue
            made[trial.key] = head.calls
            base, head = memory.judged_calls(base, head, threshold)
            entry, faults = memory.compare_usage(trial.result, base, head, threshold)
            if symbols and faults:
                leaked = "leak" in faults
                usages = zip((base, head), self._profiler.names, strict=True)
                profiles = [memory.allocations(u, n.where, leaked=leaked) for u, n in usages]
                entry = self._with_causes(entry, profiles)
            self._memory[trial] = accept(entry, request.acceptances, faults)
        return made

    def _explained(self, trial: Trial, found: Comparison) -> Comparison:
        base, ratio = found.base or 0, found.ratio or 1
        if counts := trial.pairs[0].counts:
            profiles = self._profiler.instructions(trial.suite, trial.key, counts)
        else:
            profiles = self._profiler.times(trial.suite, trial.key, (base, base * ratio))
        if not all(profiles):
            self._task.note(f"{trial.name} could not be profiled, as the log shows")
            return found
        if found.metric == SECONDS.name and self._has_only_moved(trial, found, profiles):
            cause = "only its code has moved: it runs the same instructions, at no more cost"
            return dataclasses.replace(found, verdict="same", reason=cause)
        # Each process has a speed of its own, so only the shares of a profile count.
        totals = zip(profiles, (base, base * ratio), strict=True)
        return self._with_causes(found, [scaled(profile, total) for profile, total in totals])

    def _has_only_moved(self, trial: Trial, found: Comparison, profiles: Sequence[Profile]) -> bool:
        if not self._profiler.runs_same_code(profiles):
            return False
        if not shutil.which("valgrind"):
            self._task.note(
                f"{trial.name} runs the same native code on both sides. With valgrind installed, "
                "wheelbench would tell whether that code has only moved"
            )
            return False
        counts = self._simulated(trial)
        return bool(counts) and has_only_moved(found, counts, self._request.thresholds.time)

    def _simulated(self, trial: Trial) -> Sequence[Counted]:
        self._task.activity = f"simulating {trial.name}"
        counter = CountSampler(self._task, self._request.target, simulate=True)
        starters = counter.starters(self._environments, [])
        suites = [(trial.suite, [trial.test])]
        trials, interruption = run_gate(
            self._task, suites, starters, counter, self._request.thresholds
        )
        if interruption:
            raise StepError(interruption)
        pairs = (pair for each in trials if each.key == trial.key for pair in each.pairs)
        return next((pair.counts for pair in pairs), ())

    def _with_causes(self, found: Comparison, profiles: Sequence[Profile]) -> Comparison:
        base, head = readable(profiles)
        found = dataclasses.replace(found, causes=causes_between(base, head))
        if folder := self._request.profiles:
            stem = "-".join(file_words(found.name, (found.test, found.name)))
            path = folder / f"{stem}.{found.metric}.speedscope.json"
            mark_as_output(folder)
            write_profiles(path, found.name, found.metric, base, head)
            found = dataclasses.replace(found, profile=path)
        return found
