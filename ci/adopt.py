"""Try the harness, installed from its wheel, on other people's projects, from their sdists.

Each goes through `init`, `run` and `plan`. The sdists' own code is run on this machine.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import urllib.request
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from uv import find_uv_bin

from wheelbench.build.sdist import unpack
from wheelbench.storage import replacing, tools_folder
from wheelbench.target import Target, host_target

ROOT = Path(__file__).resolve().parent.parent
PYTHON = "3.12"  # The oldest that every project supports.


@dataclass(frozen=True)
class Release:
    """An sdist, and the least number of its tests that have to pass."""

    name: str
    version: str
    tests: int = 0


@dataclass(frozen=True)
class Trial:
    """One project, or several placed together.

    `settings` continues the table that `init` writes. `earlier` is a release to compare with.
    """

    releases: tuple[Release, ...]
    oldest_minor: int = 11
    tools: tuple[str, ...] = ()
    settings: str = ""
    earlier: Release | None = None
    workloads: tuple[str, ...] = ()


UJSON = Release("ujson", "6.1.0", tests=476)
TRIALS = {
    "ujson": Trial((UJSON,)),
    "mapbox-earcut": Trial((Release("mapbox-earcut", "2.1.0", tests=13),)),
    "contourpy": Trial((Release("contourpy", "1.4.0", tests=26),), oldest_minor=12),
    # Its sdist holds its crates, but not the data that nearly half of its tests need.
    "orjson": Trial(
        (Release("orjson", "3.13.0", tests=850),),
        tools=("cargo",),
        settings='old-cpu-command = "pytest {package}/test/test_api.py"\n',
    ),
    "pathspec": Trial(
        (Release("pathspec", "1.1.1", tests=197),),
        earlier=Release("pathspec", "1.0.4"),
        # Most of the others read a clone of CPython, or need other regex engines.
        workloads=("--workload", "*_match_file_p1.py::bench_sm_*", "--with", "typing-extensions"),
    ),
    "preshed": Trial(
        (
            Release("cymem", "2.0.16", tests=2),
            Release("murmurhash", "1.0.16", tests=2),
            Release("preshed", "3.0.16", tests=99),
        )
    ),
}


class TrialError(Exception):
    """A project did not get through."""


def call(
    *command: str | Path,
    cwd: Path = ROOT,
    feed: str = "",
    allowed: Sequence[int] = (0,),
    variables: Mapping[str, str] | None = None,
) -> str:
    """Return what a command prints. It cannot import the harness from this checkout."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        command,
        cwd=cwd,
        env={**inherited, **(variables or {}), "PYTHONIOENCODING": "utf-8"},
        input=feed,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=False,
    )
    if done.returncode not in allowed:
        print(done.stdout, flush=True)
        shown = " ".join([Path(command[0]).name, *map(str, command[1:])])
        raise TrialError(f"`{shown}` exited with status {done.returncode}")
    return done.stdout


def download(release: Release) -> Path:
    """Return an sdist."""
    path = tools_folder() / "sdists" / f"{release.name}-{release.version}.tar.gz"
    return path if path.is_file() else fetch(files_of(release)["sdist"], path)


def download_wheel(release: Release, target: Target) -> Path:
    """Return the released wheel that is most nearly for a target."""
    wheels = {
        each["url"].rpartition("/")[2]: each for each in files_of(release, target.version)["wheels"]
    }
    names = [name for name in wheels if target.accepts(name) and not name.endswith("-any.whl")]
    if not names:
        raise TrialError(f"{release.name} {release.version} has no wheel for {target}")
    path = tools_folder() / "released" / min(names, key=lambda name: "universal2" in name)
    return path if path.is_file() else fetch(wheels[path.name], path)


def files_of(release: Release, python: str = PYTHON) -> Any:
    """Ask uv for a release's files, since `pip download` would build some for their metadata."""
    options = ["--quiet", "--no-deps", "--universal", "--format", "pylock.toml"]
    pin = f"{release.name}=={release.version}"
    version = "--python-version", python
    lock = call(find_uv_bin(), "pip", "compile", *options, *version, "-", feed=pin)
    return tomllib.loads(lock)["packages"][0]


def fetch(file: Mapping[str, Any], path: Path) -> Path:
    """Download one file of a release."""
    try:
        with urllib.request.urlopen(file["url"], timeout=120) as response:
            content = response.read()
    except OSError as error:
        raise TrialError(f"{path.name} cannot be downloaded: {error}") from error
    if hashlib.sha256(content).hexdigest() != file["hashes"]["sha256"]:
        raise TrialError(f"{path.name} does not have the hash that the index states")
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return path


def place(releases: Sequence[Release], folder: Path) -> Path:
    """Unpack releases afresh, and return the only one's folder, or the one that holds them all."""
    shutil.rmtree(folder, ignore_errors=True)
    projects = [unpack(download(release), folder / release.name) for release in releases]
    return projects[0] if len(projects) == 1 else folder


def install_harness(folder: Path) -> Path:
    """Build the harness's wheel, install it in a new environment, and return its command."""
    uv = find_uv_bin(), "--quiet"
    call(*uv, "build", "--wheel", "--clear", "--out-dir", folder / "dist")
    call(*uv, "venv", "--clear", "--python", sys.executable, folder / "env")
    call(*uv, "pip", "install", "--python", folder / "env", *folder.glob("dist/*.whl"))
    return folder / "env" / Path(sysconfig.get_path("scripts")).name / "wheelbench"


def tests_passed(release: Release, outcomes: Sequence[dict[str, Any]]) -> str:
    """Return pytest's counts, once sure that the wheel was verified and its own tests ran."""
    own = (each for each in outcomes if each["package"] == release.name)
    steps = {each["step"]: each for each in own if each["target"] != "sdist"}
    for step in "build", "verify", "test":
        if steps[step]["status"] != "passed":
            raise TrialError(f"{release.name}: {step} did not run: {steps[step]['reason']}")
    reason = steps["test"]["reason"]
    count = re.match(r"(\d+) passed", reason)
    if not count or int(count[1]) < release.tests:
        raise TrialError(f"{release.name} has {release.tests} tests to pass, but: {reason}")
    if old := steps.get("old-cpu"):
        is_excused = old["status"] == "passed" or "and not to this wheel" in old["reason"]
        if not is_excused and shutil.which(f"qemu-{host_target().architecture}"):
            raise TrialError(f"{release.name}: old-cpu did not run: {old['reason']}")
        reason += f"; {old['reason']}"
    return f"{release.name}: {reason}"


def check_plan(wheelbench: Path, trial: Trial, project: Path) -> str:
    """Return the size of the matrix, once sure that every package is in it."""
    entries = json.loads(call(wheelbench, "plan", "--format", "github", cwd=project))["include"]
    planned = {name for entry in entries for name in entry["package"].split()}
    if planned != {release.name for release in trial.releases}:
        raise TrialError(f"the matrix has the packages {sorted(planned)}")
    return f"matrix of {len(entries)}"


def compare(wheelbench: Path, earlier: Path, project: Path, workloads: Sequence[str]) -> str:
    """Return the gate's verdicts. A release may truly be slower, so that is no failure here."""
    command: list[str | Path] = ["compare", earlier, project, *workloads, "--format", "json"]
    outcome = json.loads(call(wheelbench, *command, cwd=project, allowed=(0, 1)))["outcomes"][-1]
    if not (outcome["comparisons"] and all(each["pairs"] for each in outcome["comparisons"])):
        raise TrialError(f"compare did not measure every workload: {outcome['reason']}")
    for each in outcome["comparisons"]:
        print(
            f"{each['name']}: {each['verdict']}, {each['ratio']:.3f} times the {each['metric']}",
            flush=True,
        )
    return f"against {earlier.name}: {outcome['reason']}"


def adopt(wheelbench: Path, trial: Trial, folder: Path) -> list[str]:
    """Do as a new user would, and return what came of it."""
    project = place(trial.releases, folder)
    print(call(wheelbench, "init", cwd=project), flush=True)
    with (project / "pyproject.toml").open("a", encoding="utf-8") as file:
        file.write(trial.settings)
    host, target = host_target(), []
    if host.minor < trial.oldest_minor:
        target = ["--target", f"cp3{trial.oldest_minor}-{host.platform}"]
    print(call(wheelbench, "run", *target, cwd=project), flush=True)
    outcomes = json.loads((project / ".wheelbench" / "result.json").read_bytes())["outcomes"]
    facts = [tests_passed(release, outcomes) for release in trial.releases]
    facts.append(check_plan(wheelbench, trial, project))
    if trial.earlier:
        earlier = place([trial.earlier], folder / "earlier")
        facts.append(compare(wheelbench, earlier, project, trial.workloads))
    return facts


def main() -> int:
    """Return 1 if any project fails."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", metavar="PROJECT", nargs="*", help=f"of {', '.join(TRIALS)}")
    parser.add_argument("--folder", type=Path, help="work here, and keep the logs and reports")
    arguments = parser.parse_args()
    for name in set(arguments.names) - TRIALS.keys():
        parser.error(f"'{name}' is none of {', '.join(TRIALS)}")
    endings: dict[str, tuple[str, str]] = {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = (arguments.folder or Path(scratch)).resolve() / "adopted"
        wheelbench = install_harness(folder)
        for name in arguments.names or TRIALS:
            print(f"\n== {name}", flush=True)
            if missing := [tool for tool in TRIALS[name].tools if not shutil.which(tool)]:
                endings[name] = "skipped", f"it needs {', '.join(missing)}"
                continue
            try:
                endings[name] = "passed", "; ".join(adopt(wheelbench, TRIALS[name], folder / name))
            except TrialError as error:
                endings[name] = "failed", str(error)
    for name, (status, details) in endings.items():
        print(f"{status:8}{name:15}{details}")
    return int(any(status == "failed" for status, _ in endings.values()))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except TrialError as error:
        sys.exit(str(error))
