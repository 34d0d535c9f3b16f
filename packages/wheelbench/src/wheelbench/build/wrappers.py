"""Scripts that stand in for compilers, and send each call through payload/launch.py."""

import json
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from wheelbench.build.ccache import ccache_variables, find_ccache
from wheelbench.build.observation import LOG_FOLDER
from wheelbench.build.request import BuildRequest
from wheelbench.process import Task
from wheelbench.storage import payload

# A build's own PYTHONPATH and site packages must not reach the scripts, which start often.
BARE_PYTHON = (sys.executable, "-I", "-S")
LAUNCHER = payload("build", "launch.py")


class Wrappers:
    """The wrappers of one build. `variables` holds what the build has to be run with.

    `trace_links` says that the linker can list the files that it reads.
    """

    def __init__(
        self,
        task: Task,
        request: BuildRequest,
        variables: Mapping[str, str],
        *,
        trace_links: bool = True,
    ) -> None:
        self.folder = task.scratch / "compilers"
        self._settings = task.scratch / "launch.json"
        settings = {
            "scratch": str(task.scratch),
            "wrappers": str(self.folder),
            "ccache": find_ccache(request, variables),
            "log": str(task.scratch / LOG_FOLDER) if request.may_reuse else None,
            "trace_links": trace_links,
        }
        self._settings.write_text(json.dumps(settings), encoding="utf-8")
        self.variables = ccache_variables(request, variables)

    def wrap(self, compiler: Path, name: str) -> Path:
        """Write a wrapper for a compiler that takes gcc's options, and return it."""
        return write_script(self.folder / name, [*BARE_PYTHON, LAUNCHER, self._settings, compiler])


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
