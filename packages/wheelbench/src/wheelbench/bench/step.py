"""The bench step: measure a suite's workloads against an installed wheel."""

import dataclasses
import functools
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from wheelbench.bench.counting import Counter, count, make_counter, write_bytecode
from wheelbench.bench.hardware import this_machine
from wheelbench.bench.identity import Sources, digest_of
from wheelbench.bench.memory import measure_memory
from wheelbench.bench.pairing import pair_workloads
from wheelbench.bench.probe import Ended, Probe, ids_by_name, is_number, start_probe
from wheelbench.bench.sides import Side, install_sides, starter_of
from wheelbench.bench.suite import Suite, select
from wheelbench.errors import StepError, UnavailableError, suggestion
from wheelbench.process import CommandError, Task
from wheelbench.results import Hardware, Measurement
from wheelbench.results.metrics import BYTES, INSTRUCTIONS, SECONDS
from wheelbench.target import Target
from wheelbench.target.environment import Environment, Siblings
from wheelbench.target.installation import install_wheels
from wheelbench.target.runner import create_environment

_CAUSES_SHOWN = 5


@dataclass(frozen=True)
class Reference:
    """Wheels from the history, which are timed in pairs with this commit's."""

    name: str
    side: Side


@dataclass(frozen=True, kw_only=True)
class BenchRequest:
    """One wheel to measure on one target. An empty `selection` means every workload.

    With none selected, a suite of more than `most` workloads is skipped.
    """

    suite: Suite
    selection: Sequence[str]
    most: int | None
    instructions: bool
    target: Target
    python: Path | None
    wheel: Path
    extras: Sequence[str]
    requirements: Sequence[str]
    root: Path
    siblings: Siblings
    reference: Reference | None = None


@dataclass(frozen=True)
class BenchResult:
    """The measurements of one run, why other workloads failed, and what ran them.

    `selection` is the request's, or the workloads that had their turn if the run was cut short.
    `outgrows_reference` says that the reference cannot run one of the workloads.
    """

    measurements: tuple[Measurement, ...]
    failures: tuple[str, ...]
    runner: str
    python: str
    selection: tuple[str, ...]
    outgrows_reference: bool


def hardware_for(target: Target) -> Hardware:
    """Return what runs a target's workloads. An emulator counts the same on every machine."""
    if target.is_native:
        return this_machine()
    return Hardware(target.facts.os.title, target.architecture, "qemu", 1)


def bench_wheel(task: Task, request: BenchRequest) -> BenchResult:
    """Run the workloads. Raise UnavailableError if all of them were skipped."""
    target, counter = request.target, None
    if request.instructions or not target.is_native:
        counter = make_counter(task, target)
    environment = create_environment(task, target, request.siblings, python=request.python)
    if counter and not target.is_native and environment.runner == "native":
        raise UnavailableError(f"only a {target.platform} machine measures this wheel")
    needed = [*request.suite.requirements, *request.requirements]
    install_wheels(environment, {request.wheel: request.extras}, needed, request.root)
    start = functools.partial(start_probe, environment, request.suite)
    if counter:
        write_bytecode(environment, request.suite)
        start = functools.partial(start, counter.variables, counter.wrapper)
    sources = Sources(request.suite.folder)
    measurements: dict[str, Measurement] = {}
    failures: dict[str, list[str]] = {}
    skips, reached, called, selection = [], [], [], tuple(request.selection)
    script = "import platform; print(platform.python_version())"
    python = environment.run_python("asking Python's version", ["-c", script]).split()[-1]
    # By each measurement's name, that of its test. `ids` has the probe's id for each test.
    tests: dict[str, str] = {}
    ids: dict[str, str] = {}
    outgrows_reference = False
    try:
        for name, ended, counts in _run(task, start, request, counter, ids):
            reached.append(name)
            if ended.status == "failed":
                failures.setdefault(ended.reason, []).append(name)
            elif ended.status == "skipped":
                skips.append(ended.reason)
            else:
                try:
                    found = _measurement(name, ended, counts, sources)
                    if measurements.setdefault(found.name, found) is not found:
                        raise StepError(f"two workloads declare the name {found.name}")
                    if found.metric == SECONDS.name:
                        tests[found.name] = name
                except StepError as error:
                    failures[str(error)] = [""]
                if "value" not in ended.declared:
                    called.append(name)
        keys = {name: ids[test] for name, test in tests.items() if test in called}
        _add_memory(environment, request.suite, keys, measurements)
        if request.reference and tests:
            outgrows_reference = _add_pairings(environment, request, tests, measurements)
    except StepError as error:  # Above all the time limit. What was measured until then stays.
        failures, selection = {str(error): [""], **failures}, tuple(reached)
    if not measurements and not failures:
        empty = f"{request.suite.path} holds no workload"
        raise UnavailableError("; ".join(dict.fromkeys(skips)) or empty)
    for reason in dict.fromkeys(skips):
        who = f"{times} workloads were" if (times := skips.count(reason)) > 1 else "a workload was"
        task.note(f"{who} skipped: {reason}")
    if any(reason.startswith("ModuleNotFoundError") for reason in failures):
        task.note(
            "`bench-requires` in [tool.wheelbench], or --with, installs what workloads import"
        )
    runner = counter.name if counter else "native"
    found_all = tuple(measurements.values())
    return BenchResult(
        found_all, _by_cause(failures), runner, python, selection, outgrows_reference
    )


def _add_memory(
    environment: Environment,
    suite: Suite,
    keys: Mapping[str, str],
    measurements: dict[str, Measurement],
) -> None:
    task = environment.task
    task.activity = "measuring memory"
    usages = measure_memory(environment, suite, list(keys.values())) if keys else {}
    for name, key in keys.items():
        if isinstance(usage := usages[key], Ended):
            task.note(f"the memory of {name} was not measured: {usage.reason}")
            continue
        measurements[name] = dataclasses.replace(measurements[name], peak_bytes=usage.peak)
        if usage.leak:
            task.note(f"{name} leaks {BYTES.show(usage.leak)} with each call")


def _add_pairings(
    environment: Environment,
    request: BenchRequest,
    tests: Mapping[str, str],
    measurements: dict[str, Measurement],
) -> bool:
    """Time the workloads beside the reference, and return whether it cannot run one of them."""
    task, reference = environment.task, request.reference
    assert reference
    needed = [*request.suite.requirements, *request.requirements]
    own = Side({request.wheel: request.extras}, request.siblings)

    def install(side: Side) -> list[Environment]:
        return install_sides(task, request.target, [side], needed, request.root, request.python)

    # Both are installed anew, since even the length of a path moves a time. This commit's wheel
    # goes first, so that a failure of the index is not held against the reference.
    sides = install(own)
    try:
        sides[:0] = install(reference.side)
    except CommandError:
        task.note("the history's reference wheel does not install any more")
        return True
    selected = request.suite, list(tests.values())
    pairings, lacks = pair_workloads(task, selected, list(map(starter_of, sides)), reference.name)
    for name, test in tests.items():
        measurements[name] = dataclasses.replace(measurements[name], pairing=pairings.get(test))
    return lacks


def _by_cause(failures: Mapping[str, list[str]]) -> tuple[str, ...]:
    """Name the first few causes, each once: one missing file can fail hundreds of workloads."""
    causes = []
    for reason, names in list(failures.items())[:_CAUSES_SHOWN]:
        who = f"{names[0]} and {len(names) - 1} more" if names[1:] else names[0]
        causes.append(f"{who}: {reason}" if who else reason)
    if rest := sum(map(len, list(failures.values())[_CAUSES_SHOWN:])):
        causes.append(f"{rest} more failed, as the log shows")
    return tuple(causes)


def _run(
    task: Task,
    start: Callable[[], AbstractContextManager[Probe]],
    request: BenchRequest,
    counter: Counter | None,
    ids: dict[str, str],
) -> Iterator[tuple[str, Ended, Sequence[float]]]:
    """Run each workload, and yield how it ended. After a crash, the rest go on in a new process."""
    waiting: list[str] | None = None
    while waiting != []:
        task.activity = "collecting the workloads"
        with start() as probe:
            listing = probe.listing()
            if waiting is None:
                ids |= ids_by_name(listing)
                waiting = _selected(list(ids), request)
                yield from ((ending.name, ending, ()) for ending in listing.uncollected)
            elif not set(waiting) <= set(ids_by_name(listing)):
                raise StepError(f"the workloads of {request.suite.path} change from run to run")
            # asv gives each a process of its own, which its peak memory relies on.
            chosen = waiting[:1] if request.suite.tool == "asv" else waiting.copy()
            probe.choose([ids[name] for name in chosen])
            for name in chosen:
                if probe.is_alive:
                    task.activity = name
                    waiting.remove(name)
                    yield name, *_measure(probe, counter)


def _selected(names: list[str], request: BenchRequest) -> list[str]:
    patterns = request.selection
    if not patterns and request.most is not None and len(names) > request.most:
        raise UnavailableError(
            f"{request.suite.path.name} has {len(names)} workloads, such as '{names[0]}'. "
            "List the quick ones as `bench-quick` in [tool.wheelbench], or use --workload or --all"
        )
    chosen = select(names, patterns)
    if names and not chosen:
        hint = suggestion(patterns[0], names)
        raise UnavailableError(f"no workload matches {', '.join(patterns)}. {hint}")
    return chosen


def _measure(probe: Probe, counter: Counter | None) -> tuple[Ended, Sequence[float]]:
    probe.begin_opening()
    ready = probe.opened()
    if isinstance(ready, Ended):
        return ready, ()
    if counter is None:
        return probe.finish(measure=True), ()
    counts = count(counter, probe, ready) if ready.is_timed else None
    if isinstance(counts, Ended):
        return counts, ()
    ended = probe.finish()
    if ended.status == "passed" and (not counts or "value" in ended.declared):
        return Ended("skipped", "it reports a figure of its own, which is not counted"), ()
    return ended, counts.samples if counts else ()


def _measurement(name: str, ended: Ended, counts: Sequence[float], sources: Sources) -> Measurement:
    declared = ended.declared
    work = declared.get("work", declared.get("bytes"))
    if work is not None and not (is_number(work) and work >= 0):
        raise StepError(f"{name} declares its work as {work!r}, not a positive number")
    work = work or None
    samples = counts or ended.samples
    if declared.get("value") is not None:
        samples = [declared["value"]]
    if not samples or not all(map(is_number, samples)):
        raise StepError(f"{name} gives {samples[:1]!r} as its figure, which is not a number")
    quartiles = statistics.quantiles(samples, method="inclusive") if samples[1:] else [0.0] * 3
    version = digest_of([declared["version"], work]) if "version" in declared else None
    return Measurement(
        name=str(declared.get("name", name)),
        median=float(statistics.median(samples)),
        minimum=float(min(samples)),
        iqr=float(quartiles[2] - quartiles[0]),
        samples=len(samples),
        label=str(declared.get("label", "")),
        work=work,
        unit=str(declared.get("unit", "bytes") if "work" in declared else "bytes") if work else "",
        metric=INSTRUCTIONS.name if counts else str(declared.get("metric", SECONDS.name)),
        version=version or sources.digest(ended.locations, ended.parameters, work),
    )
