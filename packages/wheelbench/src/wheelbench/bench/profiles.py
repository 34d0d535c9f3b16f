"""A workload's cost by stack of functions, and which of them grew between two sides."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from wheelbench.bench.functions import MemoryMap, NativeFile, NativeFunction, demangled
from wheelbench.platforms.table import Platform
from wheelbench.results import Cause
from wheelbench.results.profile import Frame, Profile, Stack, own_costs

INTERPRETER = "_PyEval_EvalFrameDefault"
_MOST_CAUSES = 10
_LEAST_SHARE = 0.05
_LOOP = Frame("the benchmark's own loop", "")
# A repair tool puts a hash of each bundled library into its name.
_LIBRARY_HASH = re.compile(r"-[0-9a-f]{8}(?=[.\d]*\.so)")
_RUNTIME = re.compile(r"(?:ld-|(?:lib)?python|lib(?:c|m|pthread|stdc\+\+|c\+\+|gcc_s)[-.])[^/]*")


class Names:
    """Names one side's code. The names of a stripped binary's functions follow the `model`'s."""

    def __init__(
        self, site: Path, symbols: Sequence[Path], platform: Platform, model: "Names | None" = None
    ) -> None:
        self._site, self._symbols, self._platform, self._model = site, symbols, platform, model
        self._files: dict[str, NativeFile] = {}
        self._installed: dict[Frame, set[tuple[str, NativeFunction]]] = {}

    def where(self, path: str) -> str:
        """Return a file's path in its wheel, or else only its name."""
        inner = Path(path).is_relative_to(self._site) and Path(path).relative_to(self._site)
        return _LIBRARY_HASH.sub("", inner.as_posix() if inner else Path(path).name)

    def native(self, path: str, address: int) -> Frame:
        """Return the function at an address, as its file counts them."""
        function = self._file(path).function_at(address)
        frame = Frame(function.name if function else "other code", self.where(path))
        if function and Path(path).is_relative_to(self._site):
            self._installed.setdefault(frame, set()).add((path, function))
        return frame

    def in_process(self, memory: MemoryMap, address: int) -> Frame:
        """Return the function at an address of a process."""
        if place := memory.locate(address):
            return self.native(place[0], self._file(place[0]).address_of(place[1]))
        return Frame("other code", "ld-linux")

    def shapes(self, frames: Iterable[Frame]) -> dict[Frame, set[str]]:
        """Return the instructions of those frames that are native code of an installed wheel."""
        return {
            frame: {
                self._file(path).shape_of(function) for path, function in self._installed[frame]
            }
            for frame in frames
            if frame in self._installed
        }

    def watched(self, seen: Mapping[str, Any]) -> Profile:
        """Return the stacks that a watcher has reported."""
        memory, profile = MemoryMap(seen["map"]), Profile()
        for python, addresses, weight in seen["stacks"]:
            # All but the first are return addresses, which may lie just past their function.
            frames = [self.in_process(memory, each - bool(n)) for n, each in enumerate(addresses)]
            own = (each for each in python if not Path(each[1]).name.startswith("wheelbench_"))
            stack = (*(Frame(name, self.where(file)) for name, file in own), *_called(frames))
            if stack or not python:
                profile[stack or (_LOOP,)] += weight
        return profile

    def _file(self, path: str) -> NativeFile:
        if path not in self._files:
            is_installed = Path(path).is_relative_to(self._site)
            symbols = self._symbols if is_installed else ()
            file = self._files[path] = NativeFile(Path(path), symbols, self._platform)
            if self._model and is_installed:
                twin = self._model._site / Path(path).relative_to(self._site)
                file.take_names(self._model._file(str(twin)))
        return self._files[path]


def _called(frames: Sequence[Frame]) -> Stack:
    """Return the native functions below the running Python function, from the outermost.

    Time in Python itself and in the C library goes to the function that has called them.
    """
    names = [frame.function for frame in frames]
    inner = frames[: names.index(INTERPRETER)] if INTERPRETER in names else frames
    return tuple(frame for frame in reversed(inner) if not is_runtime(frame))


def is_runtime(frame: Frame) -> bool:
    """Whether a function is part of the interpreter, or of C's and C++'s own libraries."""
    return _RUNTIME.fullmatch(frame.where) is not None


def scaled(profile: Profile, total: float) -> Profile:
    """Return a profile whose costs add up to `total`."""
    factor = total / (sum(profile.values()) or 1)
    return Profile({stack: cost * factor for stack, cost in profile.items()})


def readable(profiles: Sequence[Profile]) -> list[Profile]:
    """Give the functions of C++ and Rust their names in the source."""
    names = demangled(frame.function for each in profiles for stack in each for frame in stack)
    renamed = [Profile() for _ in profiles]
    for old, new in zip(profiles, renamed, strict=True):
        for stack, cost in old.items():
            new[tuple(Frame(names.get(name, name), where) for name, where in stack)] += cost
    return renamed


def causes_between(base: Profile, head: Profile) -> tuple[Cause, ...]:
    """Return the functions whose own cost grew, the most first."""
    old, new = own_costs(base), own_costs(head)
    growth = Counter({frame: cost - old[frame] for frame, cost in new.items()})
    least = _LEAST_SHARE * max([0, *growth.values()])
    grown = (frame for frame, added in growth.most_common(_MOST_CAUSES) if added > least)
    return tuple(Cause(*frame, old[frame], new[frame]) for frame in grown)
