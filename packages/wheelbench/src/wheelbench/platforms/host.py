"""What this machine's system does in a way of its own."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from wheelbench.platforms.systems import HOST_OS

_INSTALLERS = {"apt-get": "apt-get install", "dnf": "dnf install", "pacman": "pacman -S"}
_OTHER_NAMES = {
    ("apt-get", "docker"): "docker.io",
    ("dnf", "docker"): "moby-engine",
    ("apt-get", "wine"): "wine wine64",
    ("dnf", "musl"): "musl-libc",
    ("dnf", "g++"): "gcc-c++",
    ("pacman", "g++"): "gcc",
}


def system_install(package: str) -> str:
    """Return the command that installs a package of this Linux distribution."""
    manager = next(filter(shutil.which, _INSTALLERS), "apt-get")
    return f"sudo {_INSTALLERS[manager]} {_OTHER_NAMES.get((manager, package), package)}"


def split_command(line: str) -> list[str]:
    """Split a command line, such as the value of CC, into its words."""
    return shlex.split(line, posix=not HOST_OS.uses_cmd)


def join_command(words: Sequence[str]) -> str:
    """Return the line that a user of this machine's shell would type."""
    return subprocess.list2cmdline(words) if HOST_OS.uses_cmd else shlex.join(words)


def write_script(path: Path, command: Sequence[str | Path]) -> Path:
    """Write a program that runs a command with its own arguments added, and return its path."""
    words = [str(word) for word in command]
    path.parent.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        path = path.with_name(f"{path.name}.cmd")
        line = subprocess.list2cmdline(words).replace("%", "%%")
        path.write_text(f"@{line} %*\n", encoding="oem")
    else:
        script = f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'
        path.write_text(script, encoding=sys.getfilesystemencoding(), errors="surrogateescape")
        path.chmod(0o755)
    return path


def allowed_cores() -> set[int]:
    """Return the cores that this process may use, or none where a process cannot be pinned."""
    if sys.platform == "linux":
        return os.sched_getaffinity(0)
    return set()


def pin(pid: int, cores: set[int]) -> None:
    """Keep a process on these cores, if it is still there."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.sched_setaffinity(pid, cores)
