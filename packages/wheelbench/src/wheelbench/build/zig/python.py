"""The headers and import libraries of a target's Python."""

import dataclasses
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from wheelbench.errors import UnavailableError
from wheelbench.process import CommandError, Task
from wheelbench.storage import payload, tools_folder
from wheelbench.target import Target
from wheelbench.target.conda import SUBDIRS, conda_python, require_zig_extra

NEEDS_ABI3 = "wheelbench: this target needs the stable ABI"
# conda-forge's first Python for win_arm64. Its python3.lib also serves the versions before it.
_FIRST_WIN_ARM64 = "cp314"


@dataclass(frozen=True)
class TargetPython:
    """What an extension is built against. Only Windows links it to a library."""

    include: Path
    library: Path | None = None
    stable_library: Path | None = None
    abi3_only: bool = False


def target_python(task: Task, target: Target) -> TargetPython:
    """Return the target's Python, from conda-forge."""
    if target.system == "macos":
        return TargetPython(_unpacked(task, target) / "include" / f"python{target.version}")
    if target.system == "linux":
        # conda-forge has no musl build, and the headers describe the same ABI with either libc.
        prefix = conda_python(task, dataclasses.replace(target, family="manylinux"))
        return TargetPython(prefix / "include" / f"python{target.version}")
    # Windows has one set of headers for every CPU.
    prefix = conda_python(task, dataclasses.replace(target, architecture="amd64"))
    if target.architecture == "amd64":
        libraries = prefix / "libs"
        versioned = libraries / f"python3{target.minor}.lib"
        return TargetPython(prefix / "include", versioned, libraries / "python3.lib")
    newest = target if target.minor > 14 else dataclasses.replace(target, python=_FIRST_WIN_ARM64)
    stable = _unpacked(task, newest) / "libs" / "python3.lib"
    return TargetPython(prefix / "include", stable, stable, abi3_only=True)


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


def _unpacked(task: Task, target: Target) -> Path:
    """Unpack the python package alone, where it cannot be installed.

    For macOS rattler needs Apple's codesign, and for win_arm64 some dependencies are missing.
    """
    subdir = SUBDIRS[target.platform]
    folder = tools_folder() / "zig" / f"python-{target.version}-{subdir}"
    return task.make_once(folder, lambda partial: _download(task, target, subdir, partial))


def _download(task: Task, target: Target, subdir: str, folder: Path) -> None:
    script = payload("build/zig", "unpack_python.py")
    index = tools_folder() / "conda-downloads" / "index"
    wanted = f"Python {target.version} for {subdir}"
    require_zig_extra("rattler", f"Setting up {wanted}")
    try:
        task.run(
            f"downloading {wanted}",
            [sys.executable, "-P", script, folder, index, subdir, target.version],
        )
    except CommandError as error:
        cause = error.output.strip().rpartition("\n")[2]
        raise UnavailableError(f"conda-forge gave no {wanted}: {cause}") from error
