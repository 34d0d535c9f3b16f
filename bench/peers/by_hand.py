"""Time `wheelbench run --no-cache` on ujson, beside build, auditwheel, a venv and pytest.

Run it on Linux, with a Python that has wheelbench. It exits with 1 if wheelbench takes longer than
those tools do with uv.
"""

import argparse
import functools
import os
import platform
import re
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from standings import announce
from uv import find_uv_bin

sys.path.append(str(Path(__file__).resolve().parents[2] / "ci"))
from adopt import UJSON, place

OURS, USUAL, WITH_UV = "wheelbench run --no-cache", "by hand, with pip", "by hand, with uv"


def run(project: Path, *command: str | Path) -> str:
    # auditwheel looks for patchelf on PATH.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    variables = {**os.environ, "PATH": path}
    done = subprocess.run(command, cwd=project, env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def with_wheelbench(project: Path) -> str:
    return run(project, sys.executable, "-m", "wheelbench", "run", "--no-cache")


def by_hand(project: Path, *, uv: bool) -> str:
    env, python = project.parent / "env", project.parent / "env/bin/python"
    run(project, sys.executable, "-m", "build", "--installer", "uv" if uv else "pip")
    run(project, sys.executable, "-m", "auditwheel", "repair", *project.glob("dist/*.whl"))
    requirements = *project.glob("wheelhouse/*.whl"), "pytest"
    if uv:
        run(project, find_uv_bin(), "venv", "--python", sys.executable, env)
        run(project, find_uv_bin(), "pip", "install", "--python", python, *requirements)
    else:
        run(project, sys.executable, "-m", "venv", env)
        run(project, python, "-m", "pip", "install", *requirements)
    return run(project, env / "bin/pytest", "tests")


SIDES: dict[str, Callable[[Path], str]] = {
    OURS: with_wheelbench,
    USUAL: functools.partial(by_hand, uv=False),
    WITH_UV: functools.partial(by_hand, uv=True),
}


def seconds_for(side: str) -> float:
    """Time one side on a newly unpacked sdist."""
    with tempfile.TemporaryDirectory() as folder:
        project = place([UJSON], Path(folder, "work"))
        with (project / "pyproject.toml").open("a", encoding="utf-8") as file:
            # The other sides have no second run of the tests under qemu.
            file.write(f'\n[tool.wheelbench]\nold-cpus = {{ {platform.machine()} = "" }}\n')
        start = time.perf_counter()
        output = SIDES[side](project)
        seconds = time.perf_counter() - start
    if not re.search(rf"\b{UJSON.tests} passed", output):
        sys.exit(f"{side} did not pass {UJSON.tests} tests:\n{output}")
    print(f"{side}: {seconds:.1f} s", file=sys.stderr, flush=True)
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=6, help="runs of each side (default: 6)")
    parser.add_argument(
        "--no-warm-up", action="store_true", help="skip the untimed round, which downloads"
    )
    arguments = parser.parse_args()
    if arguments.rounds < 1 or sys.platform != "linux":
        parser.error("this needs Linux, and at least one round")
    names = list(SIDES)
    for side in [] if arguments.no_warm_up else names:
        seconds_for(side)
    times: dict[str, list[float]] = {side: [] for side in names}
    for number in range(arguments.rounds):
        # The sides take turns to go first, so that a drift in the machine's speed cancels.
        first = number % len(names)
        for side in names[first:] + names[:first]:
            times[side].append(seconds_for(side))
    medians = {side: statistics.median(seconds) for side, seconds in times.items()}
    rows = [
        [
            side,
            f"{medians[side]:.1f}",
            f"{min(seconds):.1f} to {max(seconds):.1f}",
            f"{medians[side] / medians[OURS]:.2f}",
        ]
        for side, seconds in times.items()
    ]
    method = (
        f"ujson {UJSON.version}: an sdist, a wheel from it, repair, a new environment and its "
        f"{UJSON.tests} tests. wheelbench also verifies the wheel, adds an SBOM and writes its "
        f"report. Rounds: {arguments.rounds}, with the sides in turn."
    )
    headings = ["tools", "median, s", "range, s", "time / wheelbench's"]
    announce("by_hand", "Building, repairing and testing one wheel", method, headings, rows)
    return 0 if medians[OURS] <= medians[WITH_UV] else 1


if __name__ == "__main__":
    sys.exit(main())
