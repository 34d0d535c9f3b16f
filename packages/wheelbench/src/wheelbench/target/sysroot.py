"""The C library that an emulated Linux Python runs on."""

from collections.abc import Iterable
from pathlib import Path

from packaging.utils import parse_wheel_filename

from wheelbench.errors import UnavailableError
from wheelbench.platforms import parse_tag
from wheelbench.platforms.systems import MANYLINUX
from wheelbench.process import Task
from wheelbench.target.conda import conda_prefix
from wheelbench.target.elf_program import read_program
from wheelbench.target.identifier import Target

# The N of glibc 2.N: those of conda-forge's sysroots that are new enough for its Pythons.
_GLIBC_MINORS = (28, 34, 39)
# What manylinux lets a wheel expect beside glibc, short of the graphics libraries.
_LIBRARIES = {"libgcc": "libgcc_s.so.1", "libstdcxx": "libstdc++.so.6", "libzlib": "libz.so.1"}


def glibc_minor(wheels: Iterable[Path]) -> int:
    """Return the oldest glibc on offer that all the wheels install on."""
    needed = 0
    for wheel in wheels:
        tags = [parse_tag(tag.platform) for tag in parse_wheel_filename(wheel.name)[3]]
        minors = [tag.version[1] for tag in tags if tag.family is MANYLINUX]
        needed = max(needed, min(minors, default=0))
    if needed > _GLIBC_MINORS[-1]:
        raise UnavailableError(f"the wheel needs glibc 2.{needed}, and no sysroot is that new")
    return next(minor for minor in _GLIBC_MINORS if minor >= needed)


def sysroot_for(task: Task, target: Target, python: Path, minor: int) -> Path | None:
    """Return the folder that stands for / when qemu loads this Python. A static one needs none."""
    program = read_program(python)
    if program is None or not program.loader:
        return None
    for folder in python.resolve().parents[:-1]:
        if (folder / program.loader.lstrip("/")).exists():
            return folder
    if target.facts.conda:
        return _conda_sysroot(task, target.facts.conda, minor)
    if Path(program.loader).exists():
        return None
    raise UnavailableError(f"{python} needs {program.loader}, which no folder above it holds")


def _conda_sysroot(task: Task, subdir: str, minor: int) -> Path:
    """Link the libraries alone, since qemu lets each file of a sysroot hide this machine's own."""
    prefix = conda_prefix(task, subdir, [f"sysroot_{subdir} 2.{minor}.*", *_LIBRARIES])
    root = task.scratch / "sysroot"
    (root / "lib64").mkdir(parents=True)
    (root / "lib").symlink_to("lib64")
    libraries = {path.name: path for path in prefix.glob("*/sysroot/lib64/*.so*")}
    libraries |= {name: prefix / "lib" / name for name in _LIBRARIES.values()}
    for name, path in libraries.items():
        (root / "lib64" / name).symlink_to(path)
    return root
