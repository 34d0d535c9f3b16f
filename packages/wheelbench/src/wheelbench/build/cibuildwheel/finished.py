"""Put a finished wheel through cibuildwheel's tests.

cibuildwheel tests only what it has just built. So it builds an empty stand-in package, whose
repair command hands over the real wheel.
"""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from uv import find_uv_bin

from wheelbench.build.cibuildwheel.invocation import Invocation
from wheelbench.build.cibuildwheel.stand_in import run_stand_in
from wheelbench.process import Task
from wheelbench.storage import payload, write_text
from wheelbench.target.environment import Siblings
from wheelbench.target.installation import GUARD, guard_code
from wheelbench.workspace.cibw import TestOptions, ToolOptions

BEGUN = "wheelbench: the tests begin"
# begin_tests.py puts the folder where the tests start in its place.
_START = Path("<start>")


def run_tests(
    task: Task,
    tool: Invocation,
    settings: ToolOptions,
    wheel: Path,
    siblings: Siblings,
    tests: TestOptions,
    script: Path,
    extras: Sequence[str],
) -> None:
    """Run a script of the kit with only the wheel and its `extras`, print BEGUN, and run the tests.

    The test command, which may be empty, has been through `tool.command`.
    """
    tool.bring_siblings(siblings)
    stage = tool.stage
    stage.add(stage.sources())
    stage.add_test_sources(tests.sources)
    real = tool.bring(wheel)
    begin = tool.command(
        " ".join(["python {begin} {uv} {real} {guard} {script}", *extras]),
        begin=tool.bring(payload("build/cibuildwheel", "begin_tests.py")),
        uv="uv" if tool.container else find_uv_bin(),
        real=real,
        guard=_bring_guard(tool, wheel, siblings),
        script=tool.kit_inside / script.name,
    )
    hand_over = f"{tool.copy_program} {{real}} {{dest_dir}}"
    options = {
        "before-build": "",
        "repair-wheel-command": tool.command(hand_over, "dest_dir", real=real),
        "before-test": tool.hook(tests.before),
        "test-command": f"{begin} && {tests.command}" if tests.command else begin,
        "test-requires": shlex.join(tests.requires),
        "test-groups": "",  # They are among `requires`, and the stand-in has none.
        "test-extras": ",".join(tests.extras),
        "test-environment": tool.with_constraints(
            settings.test_environment, tests.environment, inherits=True
        ),
    }
    task.write(f"cibuildwheel builds a stand-in, and then tests {wheel}")
    run_stand_in(tool, settings, options)


def _bring_guard(tool: Invocation, wheel: Path, siblings: Siblings) -> Path:
    def places(folder: Path) -> list[Path]:
        inner = os.path.relpath(folder, tool.stage.root)
        return [tool.project_inside / inner, _START / inner]

    write_text(tool.kit / f"{GUARD}.py", guard_code([wheel], siblings, places))
    return tool.kit_inside / f"{GUARD}.py"
