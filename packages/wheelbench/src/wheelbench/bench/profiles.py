"""A workload's cost by stack of functions, and which of them grew between two sides."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from wheelbench.platforms.table import Platform
from wheelbench.results import Cause
from wheelbench.results.profile import Frame, Profile, Stack, own_costs
from wheelbench.target.functions import MemoryMap, NativeFile, NativeFunction, demangled

INTERPRETER = "_PyEval_EvalFrameDefault"
_MOST_CAUSES = 10
_LEAST_SHARE = 0.05
_LOOP = Frame("the benchmark's own loop", "")
# A repair tool puts a hash of each bundled library into its name.
_LIBRARY_HASH = re.compile(r"-[0-9a-f]{8}(?=[.\d]*\.so)")
_RUNTIME = re.compile(r"(?:ld-|(?:lib)?python|lib(?:c|m|pthread|stdc\+\+|c\+\+|gcc_s)[-.])[^/]*")
# A file, and an address as that file counts them.
Place = tuple[str, int]


class Names:
    """Names one side's code. `symbols` are folders with unstripped binaries, by build id."""

    def __init__(self, site: Path, symbols: Sequence[Path], platform: Platform) -> None:
        self._site, self._symbols, self._platform = site, symbols, platform
        self._files: dict[str, NativeFile] = {}
        self._installed: dict[Frame, set[tuple[str, NativeFunction]]] = {}
        self._sides: Sequence[Names] = (self,)

    @staticmethod
    def align(base: "Names", head: "Names") -> None:
        """Have two sides name the same code alike, whatever symbols each has."""
        base._sides = head._sides = base, head

    def where(self, path: str) -> str:
        """Return a file's path in its wheel, or else only its name."""
        inner = Path(path).is_relative_to(self._site) and Path(path).relative_to(self._site)
        return _LIBRARY_HASH.sub("", inner.as_posix() if inner else Path(path).name)

    def locate(self, memory: MemoryMap, address: int) -> Place:
        """Return where an address of a process is in its file."""
        path, offset = memory.locate(address) or ("", 0)
        return path, self._file(path).address_of(offset) if path else 0

    def native(self, places: Iterable[Place]) -> dict[Place, Stack]:
        """Return the function at each place, with those that are inlined there, innermost first."""
        by_file = defaultdict(set)
        for path, address in places:
            by_file[path].add(address)
        found: dict[Place, Stack] = {("", 0): (Frame("other code", "ld-linux"),)}
        for path in filter(None, by_file):
            file, where = self._file(path), self.where(path)
            is_installed = Path(path).is_relative_to(self._site)
            file.look_up_inlined(by_file[path] if is_installed else ())
            for address in by_file[path]:
                function = file.function_at(address)
                frame = Frame(function.name if function else "other code", where)
                if function and is_installed:
                    self._installed.setdefault(frame, set()).add((path, function))
                inlined = (Frame(name, where) for name in file.inlined_at(address))
                found[path, address] = (*inlined, frame)
        return found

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
        # All but the first are return addresses, which may lie just past their function.
        stacks = [
            [self.locate(memory, each - bool(n)) for n, each in enumerate(addresses)]
            for _, addresses, _ in seen["stacks"]
        ]
        functions = self.native(place for stack in stacks for place in stack)
        for (python, _, weight), places in zip(seen["stacks"], stacks, strict=True):
            frames = [frame for place in places for frame in functions[place]]
            own = (each for each in python if not Path(each[1]).name.startswith("wheelbench_"))
            stack = (*(Frame(name, self.where(file)) for name, file in own), *_called(frames))
            if stack or not python:
                profile[stack or (_LOOP,)] += weight
        return profile

    def _file(self, path: str) -> NativeFile:
        if path in self._files:
            return self._files[path]
        if not Path(path).is_relative_to(self._site):
            return self._files.setdefault(path, NativeFile(Path(path), (), self._platform))
        files = []
        for side in self._sides:
            own = side._site / Path(path).relative_to(self._site)
            files.append(NativeFile(own, self._symbols, self._platform))
            side._files[str(own)] = files[-1]
        files[0].take_names(files[-1])
        if any(each.functions and not each.debug_file for each in files):
            for each in files:
                each.debug_file = None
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
