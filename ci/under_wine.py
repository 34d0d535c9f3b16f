"""Run the harness's tests on a Windows Python under wine, from its wheel.

Start it with a Python that has wheelbench and its zig extra. `--quick` selects the tests of what
Windows does differently, and other arguments go to pytest.
The exit code is 0 if the tests pass, 1 if not, and 3 if wine cannot run them.
"""

import shutil
import sys
import tomllib
from pathlib import Path

from packaging.dependency_groups import resolve_dependency_groups

from wheelbench.errors import WheelbenchError
from wheelbench.process import Task
from wheelbench.target import Target
from wheelbench.target.environment import Siblings
from wheelbench.target.installation import install_wheels
from wheelbench.target.runner import create_environment
from wheelbench.target.uv import call_uv

ROOT = Path(__file__).resolve().parent.parent
LOG = ROOT / ".wheelbench" / "logs" / "under-wine.log"
TARGET = Target.parse("cp312-win_amd64")
QUICK = ["tests/process", "tests/manifest/test_releases.py"]
# Fuzzing finds the same faults on every system, and takes a third of the time under wine.
LEFT_OUT = "--ignore=tests/verify/test_mutations.py"
TIME_LIMIT = 7200


def run_tests(task: Task, selection: list[str]) -> str:
    """Return the end of pytest's output."""
    call_uv(task, "building the harness", ["build", "--wheel", "--out-dir", task.scratch, ROOT])
    wheel = next(task.scratch.glob("*.whl"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    requirements = resolve_dependency_groups(project["dependency-groups"], "test")
    siblings = Siblings(frozenset({"wheelbench"}), {"wheelbench": wheel}, ())
    # A copy with no source beside it leaves the wheel as the only wheelbench to import.
    folder = task.scratch / "project"
    ignored = shutil.ignore_patterns(".git", ".nox", ".wheelbench", "__pycache__", ".*cache", "src")
    shutil.copytree(ROOT, folder, ignore=ignored)
    environment = create_environment(task, TARGET, siblings)
    install_wheels(environment, {wheel: ()}, requirements)
    arguments = ["-X", "faulthandler", "-m", "pytest", "-q", "--tb=short", *selection]
    return environment.run_python("pytest under wine", arguments, folder)


def main() -> int:
    """Print pytest's verdict."""
    print(f"Testing the harness on {TARGET}. The log is {LOG}", flush=True)
    with Task(LOG, TIME_LIMIT) as task:
        try:
            print(
                run_tests(
                    task, [LEFT_OUT, *(QUICK if sys.argv[1:] == ["--quick"] else sys.argv[1:])]
                )
            )
        except WheelbenchError as error:
            print(f"{task.tail()}\n{error}", file=sys.stderr)
            return error.exit_code
    return 0


if __name__ == "__main__":
    sys.exit(main())
