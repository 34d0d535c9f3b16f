"""Compare spoke-tokenizers as the host compiler builds it and as zig does, on batches of text.

Run it with a Python that has wheelbench[zig]. It exits with 1 if zig is over 5% slower on any.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
TOOLCHAINS = ("host", "zig")
LIMIT = 1.05
ON_ONE_THREAD = re.compile(r"encode_ids\[gpt2-[a-z]+(-warm)?]")

# For each workload, a cost and a digest of the ids.
Sample = dict[str, tuple[float, str]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", nargs="?", type=Path, default=BENCH.parent, help="the checkout")
    parser.add_argument("--rounds", type=int, default=20, help="processes per side (default: 20)")
    parser.add_argument(
        "--instructions", action="store_true", help="count instructions with callgrind, once"
    )
    parser.add_argument(
        "--wheels", nargs=2, type=Path, metavar=("HOST", "ZIG"), help="take these, and build none"
    )
    parser.add_argument("--worker", type=int, metavar="CALLS", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.instructions and not shutil.which("valgrind"):
        parser.error("--instructions needs valgrind")
    return arguments


def work(calls: int) -> None:
    """Print a sample of the installed wheel, in which each cost is the best of some calls."""
    sys.path[0] = str(BENCH)
    from tokenizer_workloads import WORKLOADS

    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    sample = {}
    for workload in (each for each in WORKLOADS if ON_ONE_THREAD.fullmatch(each.name)):
        trial = workload.prepare()
        seconds = []
        for _ in range(calls):
            argument = trial.reset()
            os.getppid()  # callgrind starts a new count at each call of this
            start = time.perf_counter()
            ids, _starts = trial.call(argument)
            seconds.append(time.perf_counter() - start)
            os.getppid()
        sample[workload.name] = min(seconds), hashlib.sha256(memoryview(ids)).hexdigest()
    print(json.dumps(sample))


def build(project: Path, toolchain: str, folder: Path) -> Path:
    command = [sys.executable, "-m", "wheelbench", "build", project, "--out", folder]
    command += ["--package", "spoke-tokenizers", "--toolchain", toolchain]
    subprocess.run(command, stdout=sys.stderr, check=True)
    [wheel] = (folder / "wheels").glob("spoke_tokenizers-*.whl")
    return wheel


def install(wheel: Path, folder: Path) -> Path:
    """Return a Python that has the wheel."""
    from uv import find_uv_bin

    uv = [find_uv_bin(), "--quiet", "--no-config"]
    subprocess.run([*uv, "venv", "--python", sys.executable, folder / "env"], check=True)
    python = folder / "env" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    requirements = [wheel, "pip", "platformdirs"]
    subprocess.run([*uv, "pip", "install", "--python", python, *requirements], check=True)
    return python


def run_worker(launcher: list[str | Path], calls: int) -> Sample:
    command = [*launcher, __file__, "--worker", str(calls)]
    variables = {**os.environ, "PYTHONHASHSEED": "0"}
    return json.loads(subprocess.check_output(command, env=variables))


def count_instructions(python: Path) -> Sample:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--quiet", "--dump-before=getppid", f"--callgrind-out-file={folder}/count"]
        sample = run_worker(["valgrind", "--tool=callgrind", *options, python], calls=1)
        dumps = sorted(Path(folder).glob("count.*"), key=lambda path: int(path.suffix[1:]))
        counts = [int(re.findall(r"^totals: (\d+)", path.read_text(), re.M)[0]) for path in dumps]
    pairs = zip(sample.items(), counts[1::2], strict=True)
    return {name: (count, digest) for (name, (_, digest)), count in pairs}


def measure(pythons: dict[str, Path], arguments: argparse.Namespace) -> dict[str, list[Sample]]:
    if arguments.instructions:
        return {toolchain: [count_instructions(python)] for toolchain, python in pythons.items()}
    samples = defaultdict(list)
    for number in range(arguments.rounds):
        # The sides take turns to go first, so that a drift in the machine's speed cancels.
        for toolchain in reversed(TOOLCHAINS) if number % 2 else TOOLCHAINS:
            samples[toolchain].append(run_worker([pythons[toolchain]], calls=5))
    return samples


def report(samples: dict[str, list[Sample]], unit: str, scale: float) -> bool:
    """Print a table, and return whether zig is within the limit on every workload."""
    print(f"| workload | host, {unit} | zig, {unit} | zig / host | range of rounds |")
    print("| --- | ---: | ---: | ---: | ---: |")
    within = True
    for name in samples["host"][0]:
        if len({sample[name][1] for side in samples.values() for sample in side}) != 1:
            sys.exit(f"{name}: the two builds give different ids")
        host, zig = ([sample[name][0] * scale for sample in samples[side]] for side in TOOLCHAINS)
        ratios = [ours / theirs for ours, theirs in zip(zig, host, strict=True)]
        ratio = statistics.median(ratios)
        costs = f"{statistics.median(host):.2f} | {statistics.median(zig):.2f}"
        print(f"| {name} | {costs} | {ratio:.3f} | {min(ratios):.3f} to {max(ratios):.3f} |")
        within &= ratio <= LIMIT
    print(f"\nzig is {'' if within else 'not '}within {LIMIT - 1:.0%} on every workload.")
    return within


def main() -> int:
    arguments = parse_arguments()
    if arguments.worker:
        work(arguments.worker)
        return 0
    with tempfile.TemporaryDirectory() as folder:
        try:
            wheels = arguments.wheels or [
                build(arguments.project, name, Path(folder, f"{name}-build")) for name in TOOLCHAINS
            ]
            pythons = {
                name: install(wheel, Path(folder, name))
                for name, wheel in zip(TOOLCHAINS, wheels, strict=True)
            }
            samples = measure(pythons, arguments)
        except subprocess.CalledProcessError as error:
            sys.exit(f"{' '.join(map(str, error.cmd))} exited with status {error.returncode}")
    unit, scale = ("million instructions", 1e-6) if arguments.instructions else ("ms", 1e3)
    return 0 if report(samples, unit, scale) else 1


if __name__ == "__main__":
    sys.exit(main())
