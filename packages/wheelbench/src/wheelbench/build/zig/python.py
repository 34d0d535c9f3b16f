"""The headers and import libraries of a target's Python."""

import dataclasses
import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path

from wheelbench.platforms import PLATFORMS
from wheelbench.process import Task
from wheelbench.storage import tools_folder
from wheelbench.target import Target
from wheelbench.target.conda import conda_python, unpacked_python

NEEDS_ABI3 = "wheelbench: this target needs the stable ABI"
# Where the pyconfig.h of a 32-bit Linux differs from that of a 64-bit one. None undefines a name.
_WORD_SIZED = "LONG PTHREAD_T SIZE_T TIME_T UINTPTR_T VOID_P".split()
_ILP32: dict[str, int | str | None] = {f"SIZEOF_{name}": 4 for name in _WORD_SIZED}
_ILP32 |= {"ALIGNOF_LONG": 4, "ALIGNOF_SIZE_T": 4, "SIZEOF_LONG_DOUBLE": "__SIZEOF_LONG_DOUBLE__"}
_ILP32 |= {"HAVE_LARGEFILE_SUPPORT": 1, "HAVE_GCC_ASM_FOR_X64": None, "HAVE_GCC_UINT128_T": None}


@dataclass(frozen=True)
class TargetPython:
    """What an extension is built against. Only Windows links it to a library."""

    include: Path
    library: Path | None = None
    stable_library: Path | None = None
    abi3_only: bool = False


def python_obstacle(target: Target) -> str | None:
    """Say why there are no headers or no import library for the target's Python."""
    if target.implementation != "cp":
        return f"zig builds only for CPython, not for {target.python}"
    if target.free_threaded and is_abi3_only(target):
        return f"conda-forge has no Python for {target}, and it has no stable ABI"
    return None


def is_abi3_only(target: Target) -> bool:
    """Whether the target is older than the platform's first Python on conda-forge."""
    return bool(target.facts.abi3_from) and target.minor < _first(target).minor


def target_python(task: Task, target: Target) -> TargetPython:
    """Return the target's Python, from conda-forge. Its pyconfig.h says if it is free-threaded."""
    platform, source = target.facts, target.on(PLATFORMS[target.facts.headers])
    if platform.abi3_from and not is_abi3_only(target):
        # It cannot be installed, since some of its dependencies are missing.
        prefix = unpacked_python(task, target)
    elif platform.os.conda_installs_anywhere:
        prefix = conda_python(task, source)
    else:
        prefix = unpacked_python(task, source)
    include = prefix / platform.os.python_headers.format(version=target.version + target.abi_flags)
    if platform.cpu.elf[1] < source.facts.cpu.elf[1]:
        include = _for_32_bits(task, include)
    if is_abi3_only(target):
        # The first Python's python3.lib also serves the versions before it.
        stable = unpacked_python(task, _first(target)) / "libs/python3.lib"
        return TargetPython(include, stable, stable, abi3_only=True)
    if platform.family.python_library != "required":
        return TargetPython(include)
    names = (f"python3{minor}{target.abi_flags}.lib" for minor in (target.minor, ""))
    library, stable = (prefix / "libs" / name for name in names)
    return TargetPython(include, library, stable)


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


def _first(target: Target) -> Target:
    return dataclasses.replace(target, python=target.facts.abi3_from)


def _for_32_bits(task: Task, include: Path) -> Path:
    """Return a copy of a 64-bit Python's headers, whose pyconfig.h has the sizes of ILP32."""
    lines = [f"#undef {name}\n" for name in _ILP32]
    lines += [f"#define {name} {value}\n" for name, value in _ILP32.items() if value]
    text = (include / "pyconfig.h").read_bytes() + "".join(lines).encode()
    digest = hashlib.sha256(text + (include / "patchlevel.h").read_bytes()).hexdigest()[:12]

    def copy(folder: Path) -> None:
        (shutil.copytree(include, folder) / "pyconfig.h").write_bytes(text)

    return task.make_once(tools_folder() / "zig" / f"ilp32-{digest}", copy)
