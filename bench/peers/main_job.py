"""Time `python3 ci/bootstrap.py`, cold and warm, beside the same command at an earlier commit.

Each side is a fresh clone with an empty build cache and no ccache objects. Downloads are shared,
so run the main job once before. It also times an unchanged build of each package.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from standings import announce

from wheelbench.storage import tools_folder

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = "spoke-tokenizers", "spoke-knockout", "spoke-runtime"
REPEATS = 9


class Clone:
    def __init__(self, revision: str, folder: Path) -> None:
        self.folder = folder / "clone"
        subprocess.run(["git", "clone", "--quiet", ROOT, self.folder], check=True)
        subprocess.run(["git", "checkout", "--quiet", revision], cwd=self.folder, check=True)
        (folder / "cache").mkdir()
        (folder / "cache" / "tools").symlink_to(tools_folder())
        self.variables = {
            **os.environ,
            "WHEELBENCH_CACHE_DIR": str(folder / "cache"),
            "CCACHE_DIR": str(folder / "ccache"),
            "PYTHONDONTWRITEBYTECODE": "",
        }

    def turn_off_old_cpus(self) -> None:
        file, table = self.folder / "pyproject.toml", "\n[tool.wheelbench]\n"
        setting = 'old-cpus = { x86_64 = "", aarch64 = "" }\n'
        file.write_text(file.read_text("utf-8").replace(table, table + setting), "utf-8")

    def seconds(self, *command: str | Path) -> float:
        start = time.perf_counter()
        done = subprocess.run(
            command, cwd=self.folder, env=self.variables, capture_output=True, text=True
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
        if seconds > 10:
            print(done.stdout, file=sys.stderr, flush=True)
        return seconds

    def unchanged_build(self, package: str) -> float:
        """The median time of a cached build, less that of starting Python."""
        python = self.folder / ".nox" / "all" / "bin" / "python"
        build = python, "-m", "wheelbench", "build", "--package", package
        self.seconds(*build)
        times = (self.seconds(*build) - self.seconds(python, "-c", "") for _ in range(REPEATS))
        return statistics.median(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", metavar="REVISION", help="the commit to compare HEAD with")
    parser.add_argument("--no-old-cpu", action="store_true", help="turn that run off on both sides")
    arguments = parser.parse_args()
    revisions = "HEAD", arguments.earlier
    with tempfile.TemporaryDirectory() as scratch:
        sides = [Clone(each, Path(scratch, str(n))) for n, each in enumerate(revisions)]
        for side in sides if arguments.no_old_cpu else ():
            side.turn_off_old_cpus()
        rows = [
            [state, *(f"{side.seconds(sys.executable, 'ci/bootstrap.py'):.0f}" for side in sides)]
            for state in ("main job, cold", "main job, warm")
        ]
        rows += [
            [f"unchanged build, {name}", *(f"{side.unchanged_build(name):.2f}" for side in sides)]
            for name in PACKAGES
        ]
    method = (
        "One cold and one warm run of each side, in turn. An unchanged build includes the "
        f"siblings that the package needs, and is the median of {REPEATS}, beyond Python's start."
    )
    announce("main_job", "The main job", method, ["seconds", *revisions], rows)
    return 0


if __name__ == "__main__":
    sys.exit(main())
