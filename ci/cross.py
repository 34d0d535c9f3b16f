"""Cross-build released sdists with no edit, test them, and compare them with the released wheels.

The sdists' own code is run on this machine. It has to be Linux on x86_64, with qemu-user and wine.
"""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyo3_sample
from adopt import ROOT, Release, TrialError, call, download_wheel, place
from released import differences, kind_of

from wheelbench.process import Task
from wheelbench.target import Target, host_target
from wheelbench.target.interpreter import native_python

PLATFORMS = ("manylinux_aarch64", "musllinux_x86_64", "win_amd64", "macosx_arm64")
NOT_RUN_HERE = "macosx_arm64"
PYTHON = "cp311"  # The one that musl_mirror.py compiles.
ENOUGH = 12
SAMPLE = "pyo3"
WITHOUT_TOOLS = "PYTEST_ADDOPTS='--ignore-glob=*benchmark* --ignore-glob=*pyright*'"


@dataclass(frozen=True)
class Trial:
    """A release, and the `CIBW_*` variables that its own CI would hold."""

    release: Release
    variables: Mapping[str, str] = field(default_factory=dict)


TRIALS = {
    trial.release.name: trial
    for trial in (
        Trial(Release("markupsafe", "3.0.4")),
        Trial(Release("ujson", "6.1.0")),
        Trial(Release("cwcwidth", "0.1.12")),
        Trial(Release("cmarkgfm", "2025.10.22")),
        Trial(Release("contourpy", "1.3.3")),
        Trial(Release("mapbox-earcut", "2.1.0"), {"CIBW_ARCHS_LINUX": "x86_64 aarch64"}),
        Trial(Release("pybase64", "1.5.4")),
        Trial(Release("argon2-cffi-bindings", "26.2.0")),
        Trial(Release("wrapt", "2.5.2")),
        Trial(Release("multidict", "7.3.0")),
        # Its before-test only fills pip's cache, and the musl Python that is compiled has no ssl.
        Trial(Release("frozenlist", "1.8.0"), {"CIBW_BEFORE_TEST": "python --version"}),
        Trial(Release("msgpack", "1.2.4")),
        Trial(Release("kiwisolver", "1.5.1")),
        # Its sdist does not name the two tools that these tests need.
        Trial(Release("xxhash", "4.1.0"), {"CIBW_TEST_ENVIRONMENT": WITHOUT_TOOLS}),
    )
}


def set_up_machine(task: Task) -> None:
    """Offer uv the two Pythons that a user's would download."""
    if "UV_PYTHON_DOWNLOADS_JSON_URL" not in os.environ:
        line = call(sys.executable, ROOT / "ci" / "musl_mirror.py").strip()
        name, _, value = line.removeprefix("export ").partition("=")
        os.environ[name] = value.strip("'")
    # pybase64 repairs its wheels with `uv run`, and a script for this version.
    newest = native_python(task, Target("cp314", host_target().family, host_target().architecture))
    os.environ["PATH"] += f"{os.pathsep}{newest.parent}"


def run(project: Path, platforms: list[str], variables: Mapping[str, str]) -> list[dict[str, Any]]:
    """Build, verify and test, and return the outcomes."""
    targets = [f"--target={PYTHON}-{platform}" for platform in platforms]
    command = [sys.executable, "-m", "wheelbench", "run", "--no-bench", "--no-old-cpu", *targets]
    print(call(*command, cwd=project, variables=variables, allowed=(0, 1, 3)), flush=True)
    result = json.loads((project / ".wheelbench" / "result.json").read_bytes())
    return list(result["outcomes"])


def judge(outcomes: list[dict[str, Any]], platform: str) -> tuple[bool, str]:
    """Say whether a platform's wheel got through, with the count of its tests or the cause."""
    steps = {each["step"]: each for each in outcomes if each["target"].endswith(platform)}
    for step in ("build", "verify", *([] if platform == NOT_RUN_HERE else ["test"])):
        if steps[step]["status"] != "passed":
            return False, f"{step} {steps[step]['status']}: {steps[step]['reason']}"
    if platform == NOT_RUN_HERE:
        return True, "verified"
    return True, re.sub(r",.*", "", steps["test"]["reason"])


def compare(release: Release, project: Path, kinds: dict[str, list[str]]) -> None:
    """Add each difference from the released wheels to the list of its kind."""
    for wheel in sorted(project.glob(".wheelbench/wheels/*.whl")):
        target = next(
            t for p in PLATFORMS if (t := Target.parse(f"{PYTHON}-{p}")).accepts(wheel.name)
        )
        for difference in differences(wheel, download_wheel(release, target)):
            place = f"{release.name} {target.platform}"
            kinds[kind_of(difference) or f"UNEXPLAINED: {difference}"].append(place)


def main() -> int:
    """Return 1 if too few projects pass, or if a difference has no explanation."""
    names = [*TRIALS, SAMPLE]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", metavar="PROJECT", nargs="*", help=f"of {', '.join(names)}")
    parser.add_argument("--folder", type=Path, help="work here, and keep the logs and reports")
    arguments = parser.parse_args()
    for name in set(arguments.names) - set(names):
        parser.error(f"'{name}' is none of {', '.join(names)}")
    rows: dict[str, dict[str, tuple[bool, str]]] = {}
    kinds: dict[str, list[str]] = defaultdict(list)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = (arguments.folder or Path(scratch)).resolve() / "crossed"
        with Task(folder / "set-up.log", 3600) as task:
            set_up_machine(task)
        for name in arguments.names or names:
            print(f"\n== {name}", flush=True)
            if name == SAMPLE:
                shutil.rmtree(folder / name, ignore_errors=True)
                project, variables = folder / name, pyo3_sample.write(folder / name)
            else:
                project = place([TRIALS[name].release], folder / name)
                variables = dict(TRIALS[name].variables)
            outcomes = run(project, list(PLATFORMS), variables)
            rows[name] = {platform: judge(outcomes, platform) for platform in PLATFORMS}
            if name != SAMPLE:
                compare(TRIALS[name].release, project, kinds)
    print(f"\n| Project | {' | '.join(PLATFORMS)} |\n{'| --- ' * (len(PLATFORMS) + 1)}|")
    for name, cells in rows.items():
        texts = (text if passed else f"MISS: {text}" for passed, text in cells.values())
        print(f"| {name} | {' | '.join(texts)} |")
    print("\nDifferences from the released wheels:")
    for kind, places in kinds.items():
        print(f"- {kind}: {', '.join(sorted(set(places)))}")
    missed = [
        name for name in rows.keys() - {SAMPLE} if not all(ok for ok, _ in rows[name].values())
    ]
    sample_failed = any(" failed: " in text for _, text in rows.get(SAMPLE, {}).values())
    unexplained = any(kind.startswith("UNEXPLAINED") for kind in kinds)
    return int(len(missed) > len(TRIALS) - ENOUGH or sample_failed or unexplained)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except TrialError as error:
        sys.exit(str(error))
