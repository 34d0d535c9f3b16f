"""Put a finished wheel through cibuildwheel's tests.

cibuildwheel tests only what it has just built. So it builds an empty stand-in package, whose
repair command hands over the real wheel.
"""

import shlex
from pathlib import Path

from wheelbench.build.cibuildwheel.invocation import Invocation
from wheelbench.errors import UnavailableError
from wheelbench.process import Task
from wheelbench.storage import copy_into, payload, write_text
from wheelbench.target.installation import top_level_names
from wheelbench.workspace.cibw import TestOptions, ToolOptions

_STAND_IN = Path(".wheelbench-stand-in")
_PYPROJECT = """\
[build-system]
requires = []
build-backend = "stand_in_backend"
backend-path = ["."]
"""
_BEGUN = "wheelbench: the tests begin"


def run_tests(
    task: Task, tool: Invocation, settings: ToolOptions, wheel: Path, tests: TestOptions
) -> str:
    """Run the tests on the wheel, and return the end of the output.

    The test command has been through `tool.command`.
    """
    stage = tool.stage
    stage.add(stage.sources())
    stage.add_test_sources(tests.sources)
    write_text(stage.folder / _STAND_IN / "pyproject.toml", _PYPROJECT)
    copy_into(payload("build/cibuildwheel", "stand_in_backend.py"), stage.folder / _STAND_IN)
    tool.bring(payload("target", "prefer_wheel.py"))
    script = tool.bring(payload("build/cibuildwheel", "begin_tests.py"))
    begin = tool.command(" ".join(["python {script}", *top_level_names(wheel)]), script=script)
    hand_over = f"{tool.copy_program} {{real}} {{dest_dir}}"
    # The frontend also decides whether pip or uv sets the tests up.
    frontend = "build[uv]" if "uv" in settings.frontend else "build"
    options = {
        "build-frontend": f"{frontend}; args: --no-isolation",
        "before-build": "",
        "config-settings": "",
        "repair-wheel-command": tool.command(hand_over, "dest_dir", real=tool.bring(wheel)),
        "audit-command": "",
        "before-test": tool.command(tests.before),
        "test-command": f"{begin} && {tests.command}",
        "test-requires": shlex.join(tests.requires),
        "test-groups": "",  # They are among `requires`, and the stand-in has none.
        "test-extras": ",".join(tests.extras),
        "test-environment": tool.with_constraints(
            settings.test_environment, tests.environment, inherits=True
        ),
    }
    task.write(f"cibuildwheel builds a stand-in, and then tests {wheel}")
    output = tool.run(_STAND_IN, options)
    # cibuildwheel passes over tests that it cannot run, with no more than a warning.
    if _BEGUN not in task.log.read_text(encoding="utf-8", errors="replace"):
        raise UnavailableError("cibuildwheel ran no test on this machine")
    return output
