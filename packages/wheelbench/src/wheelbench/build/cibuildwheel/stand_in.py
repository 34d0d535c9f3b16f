"""Have cibuildwheel build an empty package, for the sake of the commands that it runs meanwhile."""

from collections.abc import Mapping
from pathlib import Path

from wheelbench.build.cibuildwheel.invocation import Invocation
from wheelbench.storage import copy_into, payload, write_text
from wheelbench.workspace.cibw import ToolOptions

STAND_IN = Path(".wheelbench-stand-in")
_PYPROJECT = """\
[build-system]
requires = []
build-backend = "stand_in_backend"
backend-path = ["."]
"""


def run_stand_in(
    tool: Invocation, settings: ToolOptions, options: Mapping[str, str], *, saves: bool = False
) -> None:
    """Add the package to the stage, and run cibuildwheel on it with these options."""
    write_text(tool.stage.folder / STAND_IN / "pyproject.toml", _PYPROJECT)
    copy_into(payload("build/cibuildwheel", "stand_in_backend.py"), tool.stage.folder / STAND_IN)
    # The frontend also decides whether pip or uv sets the tests up.
    frontend = "build[uv]" if "uv" in settings.frontend else "build"
    own = {"build-frontend": f"{frontend}; args: --no-isolation", "config-settings": ""}
    tool.run(STAND_IN, {**own, "audit-command": "", **options}, saves=saves)
