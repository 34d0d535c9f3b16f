"""The headers and import libraries of a target's Python."""

import dataclasses
import shutil
from dataclasses import dataclass
from pathlib import Path

from wheelbench.platforms import PLATFORMS
from wheelbench.process import Task
from wheelbench.target import Target
from wheelbench.target.conda import conda_python, unpacked_python

NEEDS_ABI3 = "wheelbench: this target needs the stable ABI"


@dataclass(frozen=True)
class TargetPython:
    """What an extension is built against. Only Windows links it to a library."""

    include: Path
    library: Path | None = None
    stable_library: Path | None = None
    abi3_only: bool = False


def target_python(task: Task, target: Target) -> TargetPython:
    """Return the target's Python, from conda-forge."""
    platform, source = target.facts, target.on(PLATFORMS[target.facts.headers])
    set_up = conda_python if platform.os.conda_installs_anywhere else unpacked_python
    prefix = set_up(task, source)
    include = prefix / platform.os.python_headers.format(version=target.version)
    if platform.abi3_from:
        # That Python's python3.lib also serves the versions before it. It cannot be installed,
        # since some of its dependencies are missing.
        first = dataclasses.replace(target, python=platform.abi3_from)
        stable = unpacked_python(task, max(target, first, key=lambda each: each.minor))
        stable /= "libs/python3.lib"
        return TargetPython(include, stable, stable, abi3_only=True)
    if platform.family.python_library != "required":
        return TargetPython(include)
    libraries = prefix / "libs"
    return TargetPython(
        include, libraries / f"python3{target.minor}.lib", libraries / "python3.lib"
    )


def restrict_to_abi3(python: TargetPython, target: Target, folder: Path) -> TargetPython:
    """Return a copy whose Python.h refuses code that does not keep to the stable ABI."""
    assert python.stable_library
    include = shutil.copytree(python.include, folder / "include")
    header = include / "Python.h"
    guard = f"#ifndef Py_LIMITED_API\n#error {NEEDS_ABI3}\n#endif\n"
    header.write_bytes(guard.encode() + header.read_bytes())
    # FindPython reads the version from the library's name, and rejects one that has none.
    library = shutil.copyfile(python.stable_library, folder / f"python3{target.minor}.lib")
    return dataclasses.replace(python, include=include, library=library)
