"""Run what a cross build has just made, with the target's runner.

The build starts this module as a program, so that only one that needs a runner sets it up.
"""

import json
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from wheelbench.build.symbols import LINKED_FOLDER
from wheelbench.process import Task
from wheelbench.storage import payload
from wheelbench.target import Target
from wheelbench.target.environment import Siblings
from wheelbench.target.runner import create_environment

PYTHON = "--python"
# With the build's values of these, uv would take this machine's Pythons for the target's.
NOT_FROM_BUILD = ("PATH", "PYTHONPATH", "VIRTUAL_ENV", "_PYTHON_HOST_PLATFORM")


@dataclass(frozen=True)
class RunSettings:
    """What the program is told. `python` is the user's choice, and `sites` hold packages.

    `variables` has the harness's own values of `NOT_FROM_BUILD`.
    If nothing can be run, `obstacle_file` gets what the build wanted, and why it cannot have it.
    """

    target: str
    python: str
    sites: Sequence[str]
    variables: Mapping[str, str]
    scratch: str
    timeout: float
    obstacle_file: str

    def write(self, path: Path) -> None:
        """Save the settings, for the program's first argument."""
        path.write_text(json.dumps(asdict(self)), encoding="utf-8")


def main(settings_file: str, program: str, *arguments: str) -> int:
    """Run a program of the target, or with `--python` its Python, as if this machine could."""
    settings = RunSettings(**json.loads(Path(settings_file).read_bytes()))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        try:
            with Task(folder / "log", settings.timeout) as task:
                _run(task, settings, program, arguments, folder)
        # The build must not take any failure of the runner for the program's own answer.
        except Exception as error:
            text = f"{_purpose(program, arguments)}\n{error}"
            Path(settings.obstacle_file).write_text(text, encoding="utf-8")
            sys.stderr.buffer.write((folder / "log").read_bytes())
            return 1
        sys.stdout.buffer.write((folder / "stdout").read_bytes().replace(b"\r\n", b"\n"))
        sys.stderr.buffer.write((folder / "stderr").read_bytes())
        status = int((folder / "status").read_bytes())
    return status if 0 <= status < 256 else 255


def _purpose(program: str, arguments: Sequence[str]) -> str:
    if program == PYTHON:
        writes_stubs = any("stubgen" in argument for argument in arguments)
        return "imports the extension that it has just built" + ", to write stubs" * writes_stubs
    if Path(program).name.startswith("cmTC_"):
        return "runs a test program as it is configured (try_run)"
    return "runs a program that it has just built"


def _run(
    task: Task, settings: RunSettings, program: str, arguments: Sequence[str], folder: Path
) -> None:
    python_path = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    for name in NOT_FROM_BUILD:
        os.environ.pop(name, None)
    os.environ.update(settings.variables)
    python = Path(settings.python) if settings.python else None
    siblings = Siblings(frozenset(), {}, ())
    environment = create_environment(task, Target.parse(settings.target), siblings, python=python)
    sites = "".join(f"{site}\n" for site in settings.sites)
    (environment.site_packages / "build-requirements.pth").write_text(sites, encoding="utf-8")
    # A library in the build's folders has the search path that it will have once installed.
    linked = Path(settings.scratch, LINKED_FOLDER).glob("*.folder")
    order = {
        "start": [""] if program == PYTHON else [*environment.program_starter, program],
        "arguments": arguments,
        "python_path": python_path,
        "libraries": sorted({os.fsdecode(file.read_bytes()) for file in linked}),
    }
    (folder / "order.json").write_text(json.dumps(order), encoding="ascii")
    script = payload("build/zig", "start_command.py")
    environment.run_python("starting the runner", [script, folder / "order.json"], Path.cwd())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
