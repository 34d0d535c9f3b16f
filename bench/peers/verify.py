"""Time wheelbench's verifier, with every check on, beside installer's check of hashes alone."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import cpuinfo
from standings import announce

# Each side is a fresh process, which prints its and its children's CPU seconds, and
# the wall seconds after imports.
PROGRAM = """
import os, sys, time
from pathlib import Path
{imports}
wheels = sorted(Path(sys.argv[1]).rglob("*.whl"))
started = time.perf_counter()
{work}
print(sum(os.times()[:4]), time.perf_counter() - started)
"""
INSTALLER = PROGRAM.format(
    imports="from installer.sources import WheelFile",
    work="""
for path in wheels:
    with WheelFile.open(path) as wheel:
        wheel.validate_record()
""",
)
WHEELBENCH = PROGRAM.format(
    imports="from wheelbench.verify import verify_paths",
    work="""
failed = [outcome.wheel for outcome in verify_paths(wheels) if outcome.status != "passed"]
if failed:
    sys.exit(f"Only wheels that pass can be compared, and these fail: {failed}")
""",
)


class Timing(NamedTuple):
    """Seconds for one run."""

    wall: float
    cpu: float
    after_imports: float


def run(program: str, folder: Path, bytecode: str) -> Timing:
    """Run one side. Both get compiled bytecode, which uv does not write when it installs."""
    environment = {**os.environ, "PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-c", program, str(folder)]
    started = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    wall = time.perf_counter() - started
    if done.returncode:
        sys.exit(done.stderr)
    return Timing(wall, *map(float, done.stdout.split()))


def describe_wheels(wheels: list[Path]) -> str:
    """Count the work."""
    sizes = []
    for path in wheels:
        with zipfile.ZipFile(path) as archive:
            sizes += [member.file_size for member in archive.infolist() if not member.is_dir()]
    return f"{len(wheels)} wheels, {len(sizes):,} files, {sum(sizes) / 1e6:,.0f} MB inflated."


def describe_machine() -> str:
    """Say what decides the speed of hashing."""
    has_sha = {"sha", "sha_ni", "sha2"} & set(cpuinfo.get_cpu_info().get("flags", ()))
    return f"{os.cpu_count()} cores, {'with' if has_sha else 'no'} SHA instructions."


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of sound wheels")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    wheels = sorted(arguments.folder.rglob("*.whl"))
    if not wheels or arguments.runs < 1:
        parser.error("name a folder that holds wheels, and at least one run")

    sides = {
        f"installer {version('installer')} validate_record": INSTALLER,
        "wheelbench, all checks": WHEELBENCH,
    }
    timings: dict[str, list[Timing]] = {name: [] for name in sides}
    with tempfile.TemporaryDirectory() as bytecode:
        for _ in range(1 + arguments.runs):
            for name, program in sides.items():
                timings[name].append(run(program, arguments.folder, bytecode))

    # The first round only warms the file cache and writes bytecode.
    medians = {
        name: Timing(*map(statistics.median, zip(*runs[1:], strict=True)))
        for name, runs in timings.items()
    }
    peer = next(iter(medians.values()))
    rows = []
    for name, median in medians.items():
        walls = [timing.wall for timing in timings[name][1:]]
        rows.append(
            [
                name,
                f"{median.wall:.2f} s",
                f"{min(walls):.2f} to {max(walls):.2f}",
                f"{median.cpu:.2f} s",
                f"{peer.wall / median.wall:.2f}x",
                f"{peer.after_imports / median.after_imports:.2f}x",
            ]
        )
    method = f"Medians of {arguments.runs} interleaved runs."
    announce(
        "verify",
        "Verifying wheels",
        f"{describe_wheels(wheels)} {method} {describe_machine()}",
        ["Tool", "Wall time", "Range", "CPU time", "Speed", "Speed after imports"],
        rows,
    )


if __name__ == "__main__":
    main()
