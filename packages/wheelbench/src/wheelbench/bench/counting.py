"""Count the instructions of a workload: under qemu with a plugin, and natively with callgrind."""

import re
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from math import inf

from wheelbench.bench.probe import PAYLOAD, Ended, Probe, Ready
from wheelbench.errors import MissingToolError, StepError, UnavailableError
from wheelbench.platforms.host import system_install
from wheelbench.process import Task, query
from wheelbench.target import Target
from wheelbench.target.qemu import find_qemu

# Enough that the marks, and the state of the allocator, are lost in it.
_LEAST_INSTRUCTIONS = 5_000_000
_SAMPLES = 3
_STEADY = {"PYTHONHASHSEED": "0", "WHEELBENCH_LAYOUT": "aligned"}


@dataclass(frozen=True)
class Counter:
    """How to start a probe, and read the instructions between its last two marks."""

    name: str
    variables: Mapping[str, str]
    wrapper: Sequence[str]
    latest: Callable[[], int]


def make_counter(task: Task, target: Target) -> Counter:
    """Return the counter for a Linux target."""
    return _callgrind(task) if target.is_native else _qemu(task, target)


def count(counter: Counter, probe: Probe, ready: Ready) -> list[float] | Ended:
    """Return samples of the instructions in one call, and leave the workload open."""
    # Two empty samples give the cost of the marks. The first of each size warms up the caches.
    loops, totals, marks = 0, list[int](), 0
    while not loops or len(totals) < min(1 + _SAMPLES, ready.most_rounds if ready.calls else inf):
        if isinstance(sample := probe.sample(loops, count=True), Ended):
            return sample
        if loops and not sample.is_single_threaded:
            probe.finish()
            return Ended("skipped", "its other threads or processes cannot be counted steadily")
        totals.append(total := counter.latest())
        if len(totals) == 2 and not loops:
            loops, totals, marks = (ready.batched and ready.calls) or 1, [], total
        elif len(totals) == 2 and ready.batched and not ready.calls and total < _LEAST_INSTRUCTIONS:
            loops, totals = loops * 10, []
    return [(total - marks) / loops for total in totals[1:] or totals]


def _qemu(task: Task, target: Target) -> Counter:
    qemu = find_qemu(target)
    if "-plugin" not in (query([qemu, "-h"]) or ""):
        raise UnavailableError(f"{qemu} is built without plugins, so it cannot count instructions")
    major = re.search(r"version (\d+)", query([qemu, "--version"]) or "")
    # qemu 9 dropped the interface's versions before 2, and no earlier one takes that.
    version = 1 if major and int(major[1]) < 9 else 2
    plugin, counts = task.scratch / "count.so", task.scratch / "counts.txt"
    source = PAYLOAD / "count_instructions.c"
    options = ["-shared", "-fPIC", "-O2", f"-DPLUGIN_VERSION={version}", "-o", str(plugin)]
    task.run("compiling the instruction counter", [*_compiler(), *options, source])

    def latest() -> int:
        *_, start, end = map(int, counts.read_text(encoding="ascii").split())
        return end - start

    variables = {
        **_STEADY,
        "QEMU_PLUGIN": str(plugin).replace(",", ",,"),
        "WHEELBENCH_COUNTS": str(counts),
        # The installer has written the bytecode, which would be slow to write again under qemu.
        "PYTHONPYCACHEPREFIX": "",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    return Counter(qemu.name.removesuffix("-static"), variables, (), latest)


def _compiler() -> list[str]:
    use_zig = not shutil.which("cc") and find_spec("ziglang")
    return [sys.executable, "-m", "ziglang", "cc"] if use_zig else ["cc"]


def _callgrind(task: Task) -> Counter:
    if not shutil.which("valgrind"):
        raise MissingToolError("Counting instructions needs valgrind", system_install("valgrind"))
    folder = task.scratch / "callgrind"
    folder.mkdir()

    def latest() -> int:
        dumps = sorted(folder.glob("out.*"), key=lambda path: int(path.suffix[1:]))
        totals = [re.search(rb"^totals: (\d+)", dump.read_bytes(), re.MULTILINE) for dump in dumps]
        if len(totals) < 2:
            raise StepError("callgrind saw no mark: it needs the symbols of the C library")
        for dump in dumps:
            dump.unlink()
        # The first is what came before. A mark dumps twice where Python's own wrapper has a symbol.
        return sum(int(total[1]) for total in totals[1:] if total)

    wrapper = ["valgrind", "--tool=callgrind", "--quiet", "--dump-before=*getpgid"]
    wrapper += ["--dump-line=no", f"--callgrind-out-file={str(folder / 'out').replace('%', '%%')}"]
    return Counter("callgrind", _STEADY, wrapper, latest)
