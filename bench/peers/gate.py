"""How often each regression gate raises an alarm: on identical wheels, and on 4% more work.

Every gate has a threshold of 2%. It needs Linux, two cores, and wheelbench with its asv extra.
"""

import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import uv
from gate_sample import ASV_SUITE, PYTEST_SUITE, write_wheel
from standings import announce

CASES = {"identical": 0.0, "4% slower": 0.04}
# Given the case, a gate says whether it raises an alarm.
Gate = Callable[[str], bool]


def call(folder: Path, *command: object, **variables: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "", **variables},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode not in (0, 1):
        sys.exit(done.stdout + done.stderr)
    return done


def wheelbench_gate(folder: Path, wheels: dict[str, Path]) -> Gate:
    (folder / "test_work.py").write_text(PYTEST_SUITE)

    def gate(case: str) -> bool:
        command = [sys.executable, "-m", "wheelbench", "compare", wheels["base"], wheels[case]]
        done = call(folder, *command, "--suite", "test_work.py", "--format", "json")
        comparison = json.loads(done.stdout)["outcomes"][0]["comparisons"][0]
        print("{verdict} {ratio:.4f}, {pairs} pairs".format(**comparison), file=sys.stderr)
        return done.returncode == 1

    return gate


def pytest_benchmark_gate(folder: Path, wheels: dict[str, Path]) -> Gate:
    (folder / "test_work.py").write_text(PYTEST_SUITE)
    for name, wheel in wheels.items():
        call(folder, uv.find_uv_bin(), "venv", "--python", sys.executable, name)
        call(folder, uv.find_uv_bin(), "pip", "install", "-p", name, "pytest-benchmark", wheel)

    def gate(case: str) -> bool:
        shutil.rmtree(folder / ".benchmarks", ignore_errors=True)
        call(folder, folder / "base/bin/pytest", "test_work.py", "--benchmark-autosave")
        options = ["--benchmark-compare", "--benchmark-compare-fail=median:2%"]
        done = call(folder, folder / case / "bin/pytest", "test_work.py", *options)
        assert "Comparing against" in done.stdout + done.stderr, done.stdout + done.stderr
        return done.returncode == 1

    return gate


def asv_gate(folder: Path, wheels: dict[str, Path]) -> Gate:
    (folder / "benchmarks").mkdir()
    (folder / "benchmarks/__init__.py").write_text(ASV_SUITE)
    name = wheels["base"].name
    settings = {
        "version": 1,
        "project": "sample",
        "repo": ".",
        "branches": ["HEAD"],
        "environment_type": "virtualenv",
        "build_command": [],
        "install_command": [f"python -m pip install --force-reinstall {{build_dir}}/{name}"],
    }
    (folder / "asv.conf.json").write_text(json.dumps(settings))
    git = ["git", "-c", "user.name=gate", "-c", "user.email=gate@localhost"]
    call(folder, *git, "init")
    commits = {}
    for case, wheel in wheels.items():
        call(folder, *git, "add", shutil.copy(wheel, folder))
        call(folder, *git, "commit", "--allow-empty", "--message", case)
        commits[case] = call(folder, *git, "rev-parse", "HEAD").stdout.strip()

    def asv(*arguments: str) -> subprocess.CompletedProcess[str]:
        # asv writes its machine file into the home folder, and pip reads its settings there.
        home = {"HOME": str(folder), "XDG_CONFIG_HOME": str(Path.home() / ".config")}
        return call(folder, sys.executable, "-m", "asv", *arguments, **home)

    asv("machine", "--yes")
    asv("setup")

    def gate(case: str) -> bool:
        done = asv("continuous", "--factor", "1.02", commits["base"], commits[case])
        assert "CHANGED" in done.stdout or "PERFORMANCE" in done.stdout, done.stdout + done.stderr
        return done.returncode == 1

    return gate


@contextlib.contextmanager
def other_core_busy() -> Iterator[None]:
    """Keep one core spinning, and leave the gates with the other."""
    mine, other = sorted(os.sched_getaffinity(0))[:2]
    spinner = subprocess.Popen(["nice", "-n", "19", sys.executable, "-c", "while True: pass"])
    try:
        os.sched_setaffinity(spinner.pid, {other})
        os.sched_setaffinity(0, {mine})
        yield
    finally:
        spinner.kill()
        spinner.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--busy", action="store_true", help="keep the other core busy")
    parser.add_argument("--runs", type=int, default=100, help="of wheelbench, for each case")
    arguments = parser.parse_args()
    makers = {
        "wheelbench compare": (wheelbench_gate, 1),
        "pytest-benchmark, median:2%": (pytest_benchmark_gate, 10),
        "asv continuous --factor 1.02": (asv_gate, 20),
    }
    taken: dict[tuple[str, str], list[tuple[bool, float]]] = {}
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        slowdowns = {"base": 0.0, **CASES}
        wheels = {case: write_wheel(scratch / case, more) for case, more in slowdowns.items()}
        gates = {
            label: make(Path(tempfile.mkdtemp(dir=scratch)), wheels)
            for label, (make, _) in makers.items()
        }
        if arguments.busy:
            stack.enter_context(other_core_busy())
        # A peer runs less often, but its runs are spread over the same time.
        turns = [
            (label, case)
            for run in range(arguments.runs)
            for label, (_, every) in makers.items()
            for case in CASES
            if run % every == 0
        ]
        for label, case in turns:
            started = time.perf_counter()
            alarm = gates[label](case)
            seconds = time.perf_counter() - started
            taken.setdefault((label, case), []).append((alarm, seconds))
            print(f"{label}; {case}; alarm: {alarm}; {seconds:.1f} s", file=sys.stderr)

    def row(label: str) -> list[str]:
        runs = [taken[label, case] for case in CASES]
        alarms = [f"{sum(alarm for alarm, _ in each)} of {len(each)}" for each in runs]
        times = [f"{statistics.median(seconds for _, seconds in each):.1f} s" for each in runs]
        return [label, *alarms, *times]

    load = "busy" if arguments.busy else "idle"
    announce(
        f"gate-{load}",
        f"Regression gates, with the other core {load}",
        "One pure-Python workload of about 1 ms; times are medians.",
        ["Gate", "False alarms", "4% slowdowns caught", "Time, identical", "Time, slower"],
        list(map(row, makers)),
    )


if __name__ == "__main__":
    main()
