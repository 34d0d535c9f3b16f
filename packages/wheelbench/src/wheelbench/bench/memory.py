"""Measure what a workload's call allocates, and judge two sides by it."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wheelbench.bench.probe import Ended, Probe, Ready, Watcher
from wheelbench.bench.profiles import is_runtime, scaled
from wheelbench.bench.sides import visit
from wheelbench.bench.suite import Suite
from wheelbench.process import CommandError
from wheelbench.results import Comparison, Verdict
from wheelbench.results.metrics import BYTES
from wheelbench.results.profile import Frame, Profile
from wheelbench.storage import tools_folder
from wheelbench.target.environment import Environment
from wheelbench.target.uv import call_uv

LEAST_GROWTH = 64 * 1024
_MEMRAY = "memray>=1.17,<2"
# The smallest object. Less than this for each call is something that happens now and then.
_LEAST_LEAK = 16
_LEAK_SECONDS, _MOST_CALLS = 0.01, 32
# A cache with a bound grows like a leak until it is full. A long run tells them apart.
_LONG_SECONDS, _LONG_CALLS, _LONG_BYTES = 1.0, 50_000, 2**28
# A first call may also import a module.
_LEAST_FIRST_GROWTH = 2**20
_UNKNOWN = "<unknown>"
# In a short run and in a long one. 0 leaves the choice open.
Calls = tuple[int, int]
_Report = Mapping[str, Any]
_Places = Sequence[tuple[Sequence[Sequence[str]], int]]


@dataclass(frozen=True)
class Usage:
    """The bytes that one call holds at its peak, and that each call leaves behind for good.

    `first` is the usage of the very first call, and `calls` the sizes of the search for a leak.
    """

    peak: int
    leak: float = 0
    peak_places: _Places = ()
    leak_places: _Places = ()
    first: "Usage | None" = None
    is_first: bool = False
    calls: Calls = (0, 0)


def measure_memory(
    environment: Environment,
    suite: Suite,
    keys: Sequence[str],
    places: Path | None = None,
    calls: Mapping[str, Calls] | None = None,
) -> dict[str, Usage | Ended]:
    """Measure in a process of its own. With `places`, a folder for `symbols_for`, say where too.

    `calls` has each workload's numbers from an earlier measurement, so that two sides can agree.
    """
    memray = _memray(environment)
    kind = "Allocations" if memray else "PythonAllocations"
    # memray finds symbols as a debugger does, and would otherwise ask the user's servers.
    variables = {"DEBUGINFOD_URLS": places.as_uri() if places else "", "PYTHONHASHSEED": "1"}
    variables |= {"DEBUGINFOD_CACHE_PATH": str(places or ""), "WHEELBENCH_MEMRAY": str(memray)}
    watcher = "wheelbench_memory", kind, places is not None

    def action(key: str, probe: Probe, ready: Ready) -> Usage | Ended:
        try:
            return _usage(watcher, probe, ready, (calls or {}).get(key, (0, 0)))
        except _EndedError as error:
            return error.ending

    return visit(environment, suite, keys, variables, action)


def symbols_for(folder: Path, symbols: Sequence[Path]) -> Path:
    """Lay kept symbols out as the cache of a debuginfod client, and return that folder."""
    for file in (each for top in symbols for each in top.glob(".build-id/*/*.debug")):
        link = folder / f"{file.parent.name}{file.stem}" / "debuginfo"
        if not link.exists():
            link.parent.mkdir(parents=True)
            link.write_bytes(file.read_bytes())
    return folder


def _memray(environment: Environment) -> Path | None:
    """Return a folder with memray for this Python, or None where it has no wheel."""
    task = environment.task

    def install(folder: Path) -> None:
        options = ["--only-binary=:all:", "--compile-bytecode", "--target", str(folder)]
        command = ["pip", "install", "--python", str(environment.python), *options, _MEMRAY]
        call_uv(task, "installing memray", command)

    try:
        return task.make_once(tools_folder() / "memray" / str(environment.target), install)
    except CommandError:
        task.note("memory leaves out native allocations: memray cannot be installed here")
        return None


class _EndedError(Exception):
    def __init__(self, ending: Ended) -> None:
        self.ending = ending


def _usage(watcher: Watcher, probe: Probe, ready: Ready, known: Calls) -> Usage:
    """What a call keeps may be a cache. A leak is what goes on growing with the calls."""

    def watch(calls: int, *, cold: bool = False) -> _Report:
        if isinstance(sample := probe.sample(calls, watch=watcher, cold=cold), Ended):
            raise _EndedError(sample)
        if "peak" not in sample.seen:
            probe.finish()
            raise _EndedError(Ended("skipped", "it runs in a process of its own"))
        return {**sample.seen, "calls": calls}

    def peak_of(report: _Report, *, is_first: bool = False) -> Usage:
        return Usage(report["peak"], peak_places=report["peak_places"], is_first=is_first)

    if ready.calls or not ready.batched:
        return peak_of(watch(ready.calls or 1))
    first, one = watch(1, cold=True), watch(1)
    calls = known[0] or min(max(int(_LEAK_SECONDS / max(one["seconds"], 1e-6)), 2), _MOST_CALLS)
    usage = dataclasses.replace(peak_of(one), first=peak_of(first, is_first=True), calls=(calls, 0))
    if (early := _rate(one, few := watch(calls))) < _LEAST_LEAK:
        return usage
    if (leak := _rate(few, last := watch(4 * calls))) < max(_LEAST_LEAK, early / 2):
        return usage
    fitting = _LONG_SECONDS * last["calls"] / max(last["seconds"], 1e-6)
    many = int(min(known[1] or fitting, _LONG_CALLS, _LONG_BYTES / leak))
    usage = dataclasses.replace(usage, calls=(calls, many))
    if many > 2 * last["calls"]:
        # What a full cache holds is the same after both runs.
        half, last = watch(many // 2), watch(many)
        if _rate(half, last) < max(_LEAST_LEAK, leak / 4):
            return usage
        leak = _rate(few, last)
    return dataclasses.replace(usage, leak=leak, leak_places=last["kept_places"])


def _rate(fewer: _Report, more: _Report) -> float:
    return float((more["kept"] - fewer["kept"]) / (more["calls"] - fewer["calls"]))


def judged_calls(base: Usage, head: Usage, threshold: float) -> tuple[Usage, Usage]:
    """Return the first calls where only those have grown, as with a table that is built once."""
    if not (base.first and head.first) or has_new_leak(base, head):
        return base, head
    first = verdict_of(base.first.peak, head.first.peak, threshold, _LEAST_FIRST_GROWTH)
    is_only_first = first == "slower" and verdict_of(base.peak, head.peak, threshold) != "slower"
    return (base.first, head.first) if is_only_first else (base, head)


def verdict_of(base: float, head: float, threshold: float, least: int = LEAST_GROWTH) -> Verdict:
    """Growth counts if it passes both the threshold and `least` bytes."""
    if abs(head - base) <= max(least, threshold * min(base, head)):
        return "same"
    return "slower" if head > base else "faster"


def has_new_leak(base: Usage, head: Usage) -> bool:
    """A leak that BASE has too is reported, and fails nothing unless it has doubled."""
    return head.leak > 2 * base.leak


def unmeasured(timed: Comparison, ended: Ended) -> Comparison:
    """Return the entry for memory of a workload that ended before it was measured."""
    verdict: Verdict = "inconclusive" if ended.status == "failed" else "skipped"
    reason = f"its memory was not measured: {ended.reason}"
    return Comparison(timed.name, verdict, reason, test=timed.test, metric=BYTES.name)


def compare_usage(
    timed: Comparison, base: Usage, head: Usage, threshold: float
) -> tuple[Comparison, set[str]]:
    """Return a workload's entry for memory, and the faults that would have to be accepted."""
    verdict = verdict_of(base.peak, head.peak, threshold)
    faults = {"memory"} if verdict == "slower" else set()
    reason = "in its first call" if head.is_first else ""
    if head.leak:
        reason = f"it leaks {BYTES.show(head.leak)} with each call"
        reason += f", and BASE {BYTES.show(base.leak)}" if base.leak else ""
    if has_new_leak(base, head):
        verdict = "slower"
        faults.add("leak")
    ratio = max(head.peak, 1) / max(base.peak, 1)
    entry = Comparison(timed.name, verdict, reason, test=timed.test, metric=BYTES.name, pairs=1)
    entry = dataclasses.replace(entry, ratio=ratio, low=ratio, high=ratio)
    return dataclasses.replace(entry, base=base.peak, head=head.peak), faults


def allocations(usage: Usage, where: Callable[[str], str], *, leaked: bool) -> Profile:
    """Return the bytes of the peak, or of one call's leak, by the stack that allocated them."""
    profile = Profile()
    for frames, size in usage.leak_places if leaked else usage.peak_places:
        named = ((name, file) for name, file in reversed(frames) if _is_own(name, file))
        stack = (
            Frame(name, "native code" if file == _UNKNOWN else where(file)) for name, file in named
        )
        own = tuple(frame for frame in stack if not is_runtime(frame))
        profile[own or (Frame("what the workload calls directly", "code with no symbols"),)] += size
    return scaled(profile, usage.leak) if leaked else profile


def _is_own(name: str, file: str) -> bool:
    """memray gives a native function its source file, if it knows that."""
    is_python = name.startswith(("Py", "_Py", "operator new")) or "/include/" in file
    folders = {"Objects", "Python", "Modules", "Include", "sysdeps"}.intersection(Path(file).parts)
    return not (is_python or folders or "memray" in name or _UNKNOWN in name)
