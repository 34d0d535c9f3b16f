"""Scripts that stand in for compilers, and send each call through payload/launch.py and ccache."""

import json
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from wheelbench.build.observation import LOG_FOLDER
from wheelbench.build.request import BuildRequest
from wheelbench.build.symbols import LINKED_FOLDER
from wheelbench.platforms.editing import symbol_link_options
from wheelbench.platforms.host import write_script
from wheelbench.storage import payload, tools_folder, usable_folder
from wheelbench.target.environment import Environment

# A build's own PYTHONPATH and site packages must not reach the scripts, which start often.
BARE_PYTHON = (sys.executable, "-I", "-S")
_LAUNCHER = payload("build", "launch.py")


class Wrappers:
    """The wrappers of one build. `variables` holds what the build has to be run with.

    `trace_links` says that the linker can list what it reads.
    """

    def __init__(
        self, environment: Environment, request: BuildRequest, *, trace_links: bool
    ) -> None:
        may_reuse, strips = request.may_reuse, request.package.settings.strip
        task, variables = environment.task, environment.variables
        uses_ccache = may_reuse and "CCACHE_DISABLE" not in variables
        self.folder = task.scratch / "compilers"
        self._settings = task.scratch / "launch.json"
        settings = {
            "scratch": str(task.scratch),
            "wrappers": str(self.folder),
            "ccache": shutil.which("ccache", path=variables.get("PATH")) if uses_ccache else None,
            "log": str(task.scratch / LOG_FOLDER) if may_reuse else None,
            "trace_links": trace_links,
            "linked": str(task.scratch / LINKED_FOLDER),
            "keeps_symbols": strips,
            "link_options": symbol_link_options(request.target.facts),
        }
        self._settings.write_text(json.dumps(settings), encoding="utf-8")
        self.variables = _ccache_variables(variables) if may_reuse else {"CCACHE_DISABLE": "1"}

    def wrap(self, compiler: Path, name: str) -> Path:
        """Write a wrapper for a compiler that takes gcc's options, and return it."""
        return write_script(self.folder / name, [*BARE_PYTHON, _LAUNCHER, self._settings, compiler])


def _ccache_variables(variables: Mapping[str, str]) -> dict[str, str]:
    """Return the settings of ccache. They also bind one that the project starts by itself."""
    # ccache distrusts headers as new as a fresh sdist's, but nothing else writes to these.
    sloppiness = [variables.get("CCACHE_SLOPPINESS"), "include_file_ctime", "include_file_mtime"]
    folder = Path(variables.get("CCACHE_DIR") or tools_folder() / "ccache").absolute()
    return {
        "CCACHE_DIR": str(usable_folder(folder)),
        # Its direct mode overlooks a new header that hides another, and starts no wrapper.
        "CCACHE_NODIRECT": "1",
        "CCACHE_NODEPEND": "1",
        # GCC's preprocessor names the working folder, which the launcher keeps out of objects.
        "CCACHE_NOHASHDIR": "1",
        "CCACHE_SLOPPINESS": ",".join(filter(None, sloppiness)),
        # The launcher has made the build's own paths relative. Any other would change __FILE__.
        "CCACHE_BASEDIR": "",
    }
