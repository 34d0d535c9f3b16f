"""How long the gate takes for 50 workloads, and how often it errs over many verdicts.

For the rates, 50 workloads share their processes, and each is judged as if it were the only one.
"""

import argparse
import functools
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from gate_sample import write_wheel
from standings import announce

from wheelbench.bench import gate
from wheelbench.bench.sampler import TimeSampler
from wheelbench.bench.sides import Side, install_sides, starter_of
from wheelbench.bench.suite import Suite
from wheelbench.process import Task
from wheelbench.target import host_target
from wheelbench.target.environment import Siblings

WORKLOADS = 50
SUITE = f"""\
import pytest, sample

@pytest.mark.parametrize("number", range({WORKLOADS}))
def test_work(benchmark, number):
    benchmark(sample.work)
"""


def verdicts(folder: Path, suite: Suite, wheels: list[Path], runs: int) -> Counter[str]:
    found: Counter[str] = Counter()
    sides = [Side({wheel: ()}, Siblings(frozenset(), {}, ())) for wheel in wheels]
    with Task(folder / "log", 36_000) as task:
        environments = install_sides(task, host_target(), sides, suite.requirements, folder)
        starters = list(map(starter_of, environments))
        look = functools.partial(gate.look, task, gate.Thresholds())
        for _ in range(runs):
            trials, _ = gate.sample_workloads(
                task, [(suite, ())], starters, TimeSampler(), lambda trial, _: look(trial, 1)
            )
            found.update(trial.result.verdict for trial in trials if trial.result)
            print(dict(found), file=sys.stderr)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20, help="of 50 workloads, on equal work")
    parser.add_argument("--percent", type=float, nargs="*", default=[2.6, 3, 4], help="more work")
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        suite = Suite("pytest", folder / "test_work.py")
        suite.path.write_text(SUITE)
        base, equal = (write_wheel(folder / name, 0) for name in ("base", "head"))
        command = [
            sys.executable,
            "-m",
            "wheelbench",
            "compare",
            base,
            equal,
            "--suite",
            suite.path,
        ]
        started = time.perf_counter()
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        method = f"One `compare` of all {WORKLOADS} takes {time.perf_counter() - started:.0f} s."
        for percent in 0, *arguments.percent:
            head = write_wheel(folder / str(percent), percent / 100)
            found = verdicts(folder, suite, [base, head], 1 if percent else arguments.runs)
            counts = (found[each] for each in ("slower", "inconclusive"))
            rows.append([f"{percent}%", str(found.total()), *map(str, counts)])
    headings = ["More work", "Verdicts", "Slower", "Inconclusive"]
    announce("gate-rates", "The gate's rates", method, headings, rows)


if __name__ == "__main__":
    main()
