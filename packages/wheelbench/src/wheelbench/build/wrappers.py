"""Scripts that stand in for compilers, and send each call through payload/launch.py."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path

from wheelbench.build.ccache import ccache_variables, find_ccache
from wheelbench.build.observation import LOG_FOLDER
from wheelbench.build.request import BuildRequest
from wheelbench.platforms.host import write_script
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
