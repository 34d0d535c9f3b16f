"""Count the instructions of a workload: under qemu with a plugin, and natively with callgrind."""

import contextlib
import functools
import math
import re
import shutil
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelbench.bench.probe import PAYLOAD, Ended, Probe, Ready, start_probe
from wheelbench.bench.sampler import Ends, Pair
from wheelbench.bench.sides import Starter, at_once
from wheelbench.bench.suite import Suite
from wheelbench.errors import MissingToolError, StepError, UnavailableError
from wheelbench.platforms import HOST_OS
from wheelbench.platforms.host import system_install
from wheelbench.process import CommandError, Task, query
from wheelbench.results.metrics import INSTRUCTIONS
from wheelbench.target import Target
from wheelbench.target.environment import Environment
from wheelbench.target.helper_library import compile_library
from wheelbench.target.qemu import find_qemu

# Enough that the marks, and the state of the allocator, are lost in it.
_LEAST_INSTRUCTIONS = 5_000_000
_SAMPLES = 3
_STEADY = {"PYTHONHASHSEED": "0", "WHEELBENCH_LAYOUT": "aligned"}


_SIMULATION = ["--cache-sim=yes", "--branch-sim=yes", "--collect-systime=usec"]
# By a file and an address in it, or by no file and an address of the process.
_Places = Mapping[tuple[str, int], int]


@dataclass(frozen=True)
class Reading:
    """What ran between two marks: each of the counter's events, and where the instructions are."""

    events: Mapping[str, int]
    places: Callable[[], _Places]


@dataclass(frozen=True)
class Counter:
    """How to start a probe, and read what ran between its last two marks."""

    name: str
    variables: Mapping[str, str]
    wrapper: Sequence[str]
    latest: Callable[[], Reading]


@dataclass(frozen=True)
class Counted:
    """Samples of the instructions in one call. The last had `loops` calls, and gave `reading`."""

    samples: list[float]
    loops: int
    reading: Reading
    memory_map: str

    def events(self) -> dict[str, float]:
        """Return the events of one call."""
        return defaultdict(float, {k: v / self.loops for k, v in self.reading.events.items()})

    def places(self) -> _Places:
        """Return where the instructions of the last sample are."""
        return self.reading.places()


class CountSampler:
    """Counts on both sides. With `simulate`, callgrind also models caches and branches."""

    metric = INSTRUCTIONS.name

    def __init__(self, task: Task, target: Target, *, simulate: bool = False) -> None:
        self._counters = [make_counter(task, target, simulate=simulate) for _ in range(2)]
        self.name = self._counters[0].name

    def starters(self, environments: Sequence[Environment], cold: Sequence[Suite]) -> list[Starter]:
        """Return what starts probes under the counters. The `cold` suites have not run yet."""
        for suite in cold:
            at_once(functools.partial(write_bytecode, suite=suite), environments)

        def starter(environment: Environment, counter: Counter) -> Starter:
            return lambda suite, _: start_probe(
                environment, suite, counter.variables, counter.wrapper
            )

        return list(map(starter, environments, self._counters))

    def variables(self) -> Mapping[str, str]:
        """Each counter has its own."""
        return {}

    def sample(self, probes: Sequence[Probe], limits: Sequence[Ready], first: int) -> Pair | Ends:
        """Count on both sides at once."""
        found = at_once(lambda n: count(self._counters[n], probes[n], limits[n]), range(2))
        counts = [each for each in found if isinstance(each, Counted)]
        if len(counts) < 2:
            return {side: each for side, each in enumerate(found) if isinstance(each, Ended)}
        base, head = (max(statistics.median(each.samples), 1) for each in counts)
        return Pair(math.log(head / base), (base, head), counts)


def make_counter(task: Task, target: Target, *, simulate: bool = False) -> Counter:
    """Return the counter for a target, or raise UnavailableError."""
    if not (target.facts.os is HOST_OS and HOST_OS.is_emulable):
        cause = "only a Linux machine counts instructions, of Linux wheels"
        true_time = f"only {target.platform} hardware gives a true time"
        raise UnavailableError(cause if target.is_native else true_time)
    folder = Path(tempfile.mkdtemp(dir=task.scratch))
    return _callgrind(task, folder, simulate) if target.is_native else _qemu(task, target, folder)


def write_bytecode(environment: Environment, suite: Suite) -> None:
    """Collect a suite once without callgrind, under which compiling is slow."""
    if environment.target.is_native:
        with start_probe(environment, suite) as probe:
            probe.listing()


def count(counter: Counter, probe: Probe, ready: Ready) -> Counted | Ended:
    """Count the instructions in one call, and leave the workload open."""
    # Two empty samples give the cost of the marks. The first of each size warms up the caches.
    loops, totals, marks = 0, list[int](), 0
    most = min(1 + _SAMPLES, ready.most_rounds if ready.calls else math.inf)
    while not loops or len(totals) < most:
        if isinstance(sample := probe.sample(loops, count=True), Ended):
            return sample
        if loops and not sample.is_single_threaded:
            probe.finish()
            return Ended("skipped", "its other threads or processes cannot be counted steadily")
        reading, memory_map = counter.latest(), sample.seen["map"]
        totals.append(total := reading.events["Ir"])
        if len(totals) == 2 and not loops:
            loops, totals, marks = (ready.batched and ready.calls) or 1, [], total
        elif len(totals) == 2 and ready.batched and not ready.calls and total < _LEAST_INSTRUCTIONS:
            loops, totals = loops * 10, []
    samples = [(total - marks) / loops for total in totals[1:] or totals]
    return Counted(samples, loops, reading, memory_map)


def _qemu(task: Task, target: Target, folder: Path) -> Counter:
    qemu = find_qemu(target)
    if "-plugin" not in (query([qemu, "-h"]) or ""):
        raise UnavailableError(f"{qemu} is built without plugins, so it cannot count instructions")
    major = re.search(r"version (\d+)", query([qemu, "--version"]) or "")
    # qemu 9 dropped the interface's versions before 2, and no earlier one takes that.
    version = 1 if major and int(major[1]) < 9 else 2
    plugin = compile_library(
        task, PAYLOAD / "count_instructions.c", [f"-DPLUGIN_VERSION={version}"]
    )
    counts = folder / "counts.txt"

    def latest() -> Reading:
        rows = [line.split() for line in counts.read_bytes().splitlines()]
        places: dict[tuple[str, int], int] = defaultdict(int)
        for address, number in rows:
            places["", int(address)] += int(number)
        return Reading({"Ir": sum(places.values())}, lambda: places)

    variables = {
        **_STEADY,
        "QEMU_PLUGIN": str(plugin).replace(",", ",,"),
        "WHEELBENCH_COUNTS": str(counts),
        # The installer has written the bytecode, which would be slow to write again under qemu.
        "PYTHONPYCACHEPREFIX": "",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    return Counter(qemu.name.removesuffix("-static"), variables, (), latest)


def _callgrind(task: Task, folder: Path, simulate: bool) -> Counter:
    if not shutil.which("valgrind"):
        raise MissingToolError("Counting instructions needs valgrind", system_install("valgrind"))

    def latest() -> Reading:
        dumps = sorted(folder.glob("out.*"), key=lambda path: int(path.suffix[1:]))
        if len(dumps) < 2:
            raise StepError("callgrind saw no mark: it needs the symbols of the C library")
        # The first is what came before. A mark dumps twice where Python's own wrapper has a symbol.
        texts = [dump.read_text("utf-8", "surrogateescape") for dump in dumps[1:]]
        for dump in dumps:
            dump.unlink()
        events: dict[str, int] = defaultdict(int)
        for text in texts:
            names, totals = (re.findall(rf"\n{key}: (.*)", text) for key in ("events", "totals"))
            for name, total in zip(names[0].split(), " ".join(totals).split(), strict=False):
                events[name] += int(total)
        return Reading(events, functools.partial(_callgrind_places, texts))

    wrapper = ["valgrind", "--tool=callgrind", "--quiet", "--dump-before=*getpgid"]
    wrapper += ["--dump-line=no", "--dump-instr=yes", "--compress-pos=no", "--compress-strings=no"]
    wrapper.append(f"--callgrind-out-file={str(folder / 'out').replace('%', '%%')}")
    variables = dict(_STEADY)
    # Without a compiler or valgrind's headers, the start is only slower.
    with contextlib.suppress(CommandError, MissingToolError):
        starter = compile_library(task, PAYLOAD / "start_callgrind.c", [])
        variables["WHEELBENCH_CALLGRIND"] = str(starter)
        wrapper.append("--instr-atstart=no")
    return Counter("callgrind", variables, wrapper + _SIMULATION * simulate, latest)


def _callgrind_places(dumps: Sequence[str]) -> _Places:
    places: dict[tuple[str, int], int] = defaultdict(int)
    file, is_call = "", False
    for line in (line for dump in dumps for line in dump.splitlines()):
        if line.startswith("ob="):
            file = line.removeprefix("ob=")
        elif line.startswith("0x") and not is_call and len(words := line.split()) > 1:
            places[file, int(words[0], 16)] += int(words[1])
        is_call = line.startswith("calls=")  # The next line has all that the call cost.
    return places
