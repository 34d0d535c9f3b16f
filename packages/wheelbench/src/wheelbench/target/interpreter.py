"""Find a target's Python on this machine."""

import sys
from pathlib import Path

from wheelbench.errors import MissingToolError, UnavailableError
from wheelbench.process import CommandError, Task
from wheelbench.target.conda import conda_interpreter
from wheelbench.target.identifier import Target, host_target
from wheelbench.target.uv import call_uv

_IMPLEMENTATIONS = {"cp": "cpython", "pp": "pypy", "gp": "graalpy"}


def native_python(task: Task, target: Target) -> Path:
    """Return an interpreter of the target's Python version that runs on this machine.

    One that is installed comes first. Otherwise conda-forge's is set up, once.
    """
    if found := installed_python(task, target):
        return found
    try:
        return conda_interpreter(task, target.on_host())
    except (MissingToolError, UnavailableError) as error:
        raise UnavailableError(f"{not_installed(target)} {error}") from error


def installed_python(task: Task, target: Target) -> Path | None:
    """Return this machine's own interpreter of the target's Python version, if it has one."""
    if target.python == host_target().python:
        return Path(sys.executable)
    try:
        found = call_uv(task, "finding Python", ["python", "find", "--system", uv_request(target)])
    except CommandError:
        return None
    return Path(found.strip())


def uv_request(target: Target) -> str:
    """Return the name by which uv knows the target's Python."""
    variant = "t" if target.free_threaded else ""
    return f"{_IMPLEMENTATIONS[target.implementation]}@{target.version}{variant}"


def not_installed(target: Target) -> str:
    """Say that the target's Python is missing, and how to get it."""
    request = uv_request(target)
    return f"{request} is not installed. Install it with `uv python install {request}`."
