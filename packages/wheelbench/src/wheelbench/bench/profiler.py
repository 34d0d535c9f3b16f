"""Profile one workload on both sides."""

import functools
import math
import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from wheelbench.bench.counting import Counted
from wheelbench.bench.probe import PAYLOAD, Ended, Probe, Ready, Watcher
from wheelbench.bench.profiles import INTERPRETER, Names, scaled
from wheelbench.bench.sides import at_once, visit
from wheelbench.bench.suite import Suite
from wheelbench.errors import MissingToolError
from wheelbench.platforms import HOST_OS
from wheelbench.process import CommandError, Task
from wheelbench.results.profile import Frame, Profile
from wheelbench.target.environment import Environment
from wheelbench.target.functions import MemoryMap
from wheelbench.target.helper_library import compile_library

_SECONDS_IN_PROCESS = 0.4
_LEAST_PROCESSES, _MOST_PROCESSES, _ENOUGH_SAMPLES = 2, 8, 4000
_Reports = list[Mapping[str, Any]]


class Profiler:
    """`symbols` are folders with unstripped binaries, by their build ids."""

    def __init__(
        self, task: Task, environments: Sequence[Environment], symbols: Sequence[Path]
    ) -> None:
        self._task, self._environments = task, environments
        self.names = [Names(e.site_packages, symbols, e.target.facts) for e in environments]
        Names.align(*self.names)

    def times(self, suite: Suite, key: str, seconds: Sequence[float]) -> list[Profile]:
        """Return where each side spends its time, given about how long a call takes on each."""
        loops = [math.ceil(_SECONDS_IN_PROCESS / max(each, 1e-8)) for each in seconds]
        if self._sampler:
            sides = [Profile(), Profile()]
            for number in range(1, _MOST_PROCESSES + 1):
                found = self._watch(suite, key, "Sampling", loops, self._sampler)
                for total, more in zip(sides, found, strict=True):
                    for stack, count in more.items():
                        total[stack] += count
                least = min(sum(each.values()) for each in sides)
                if number >= _LEAST_PROCESSES and not 0 < least < _ENOUGH_SAMPLES:
                    break
            if all(sides):
                return sides
            self._lacks_native("the native profiler took no sample, as the log shows")
        return self._watch(suite, key, "Timing", loops, {})

    def instructions(self, suite: Suite, key: str, counts: Sequence[Counted]) -> list[Profile]:
        """Return each function's count. Python's share the interpreter's, by their bytecodes."""
        bytecodes = self._watch(suite, key, "Bytecodes", [1, 1], {})
        sides = []
        for names, counted, python in zip(self.names, counts, bytecodes, strict=True):
            memory, profile = MemoryMap(counted.memory_map), Profile()
            places = [
                ((path, address) if path else names.locate(memory, address), count)
                for (path, address), count in counted.places().items()
            ]
            functions = names.native(place for place, _ in places)
            for place, count in places:
                profile[functions[place][::-1]] += count
            for stack in [each for each in profile if python and each[0].function == INTERPRETER]:
                for function, share in scaled(python, profile.pop(stack)).items():
                    profile[function] += share
            sides.append(profile)
        return sides

    def runs_same_code(self, profiles: Sequence[Profile]) -> bool:
        """Whether the workload runs native code of the wheels, and the same on both sides."""
        used: set[Frame] = set()
        for profile in profiles:
            # A few samples may lie in any function that the workload only passes through.
            used |= {
                f for stack, share in scaled(profile, 1).items() if share > 0.005 for f in stack
            }
        base, head = (names.shapes(used) for names in self.names)
        return bool(base) and base.keys() == head.keys() and all(base[f] & head[f] for f in base)

    def _watch(
        self, suite: Suite, key: str, kind: str, loops: Sequence[int], more: Mapping[str, str]
    ) -> list[Profile]:
        self._task.activity = f"profiling {key}"
        seed = str(random.randrange(1, 2**32))
        variables = {**more, "PYTHONHASHSEED": seed, "WHEELBENCH_LAYOUT": seed}

        def watch(side: int) -> dict[str, _Reports | Ended]:
            def action(_: str, probe: Probe, ready: Ready) -> _Reports | Ended:
                return _rounds(("wheelbench_profile", kind), loops[side], probe, ready)

            return visit(self._environments[side], suite, [key], variables, action)

        found = at_once(watch, range(2))
        sides = [Profile(), Profile()]
        for profile, names, reports in zip(sides, self.names, found, strict=True):
            for seen in () if isinstance(own := reports[key], Ended) else own:
                for stack, weight in names.watched(seen).items():
                    profile[stack] += weight
        return sides

    @functools.cached_property
    def _sampler(self) -> dict[str, str]:
        if not HOST_OS.is_emulable:
            self._lacks_native("the native profiler needs Linux")
            return {}
        try:
            library = compile_library(self._task, PAYLOAD / "sample_stacks.c", ["-lrt"])
        except (CommandError, MissingToolError):
            self._lacks_native("the native profiler needs a C compiler and glibc")
            return {}
        return {"WHEELBENCH_SAMPLER": str(library)}

    def _lacks_native(self, cause: str) -> None:
        self._task.note(f"the causes name no native function, only its Python caller: {cause}")


def _rounds(watcher: Watcher, loops: int, probe: Probe, ready: Ready) -> _Reports | Ended:
    """Make about so many calls, in as many rounds as the workload allows."""
    size, reports = ready.calls or loops, []
    for _ in range(int(min(math.ceil(loops / size), ready.most_rounds))):
        if isinstance(sample := probe.sample(size, watch=watcher), Ended):
            return sample
        reports.append(sample.seen)
    return reports
