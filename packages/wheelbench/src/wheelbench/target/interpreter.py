"""Find a target's Python on this machine."""

import sys
from pathlib import Path

from wheelbench.errors import UnavailableError
from wheelbench.process import CommandError, Task
from wheelbench.target.identifier import Target, host_target
from wheelbench.target.uv import call_uv

_IMPLEMENTATIONS = {"cp": "cpython", "pp": "pypy", "gp": "graalpy"}


def native_python(task: Task, target: Target) -> Path:
    """Return an interpreter of the target's Python version that runs on this machine."""
    if target.python == host_target().python:
        return Path(sys.executable)
    variant = "t" if target.free_threaded else ""
    request = f"{_IMPLEMENTATIONS[target.implementation]}@{target.version}{variant}"
    try:
        found = call_uv(task, "finding Python", ["python", "find", "--system", request])
    except CommandError as error:
        raise UnavailableError(
            f"{request} is not installed. Install it with `uv python install {request}`."
        ) from error
    return Path(found.strip())
