"""Verify public releases: broken ones get the finding for their defect, popular ones no error."""

import argparse
import re
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

from wheelbench.results import Outcome
from wheelbench.verify import verify_paths

LISTS = Path(__file__).with_suffix(".toml")
# pip takes older macOS versions by itself, but no older glibc or musl.
PLATFORMS = {
    "any": ["any"],
    "manylinux-x86_64": [f"manylinux_2_{n}_x86_64" for n in range(28, 4, -1)],
    "manylinux-aarch64": [f"manylinux_2_{n}_aarch64" for n in range(28, 16, -1)],
    "musllinux-x86_64": ["musllinux_1_2_x86_64", "musllinux_1_1_x86_64"],
    "macos-arm64": ["macosx_15_0_arm64"],
    "windows-amd64": ["win_amd64"],
}
PLATFORMS["manylinux-x86_64"].append("manylinux2014_x86_64")
PLATFORMS["manylinux-aarch64"].append("manylinux2014_aarch64")
PYTHON = "3.12"


def download(wanted: list[str], platform: str, python: str, folder: Path) -> None:
    """Fill a folder, unless an earlier run did. Say which requirements have no wheel."""
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
    command += ["--only-binary=:all:", f"--python-version={python}", f"--dest={folder}"]
    command += [f"--platform={tag}" for tag in PLATFORMS[platform]]
    while wanted and not any(folder.glob("*.whl")):
        done = subprocess.run([*command, *wanted], capture_output=True, text=True)
        absent = re.search(r"No matching distribution found for (\S+)", done.stderr)
        if absent:
            print(f"skipped: the index has no wheel of {absent[1]} for {platform}")
            wanted = [each for each in wanted if each != absent[1]]
        elif done.returncode:
            sys.exit(done.stderr)


def codes(outcome: Outcome, severity: str = "") -> set[str]:
    """The codes of an outcome's findings, or of those with one severity."""
    return {each.code for each in outcome.findings if severity in ("", each.severity)}


def try_broken(releases: list[dict[str, Any]], cache: Path) -> bool:
    """Whether each broken release gets its code, and its mended release does not."""
    caught = []
    for release in releases:
        name, code = release["name"], release["code"]
        folders = [cache / "broken" / f"{name}-{version}" for version in release["versions"]]
        for version, folder in zip(release["versions"], folders, strict=True):
            target = release.get("platform", "any"), release.get("python", PYTHON)
            download([f"{name}=={version}"], *target, folder)
        if all(any(folder.glob("*.whl")) for folder in folders):
            broken, mended = (verify_paths([folder])[0] for folder in folders)
            caught.append(code in codes(broken) - codes(mended))
            print(f"{'caught' if caught[-1] else 'MISSED'}: {broken.wheel}: {release['report']}")
    print(f"{sum(caught)} of {len(caught)} broken releases get the finding for their defect.")
    return bool(caught) and all(caught)


def try_popular(lists: dict[str, Any], cache: Path) -> bool:
    """Whether each error of the popular projects' current wheels is known to be right."""
    outcomes: list[Outcome] = []
    for platform in PLATFORMS:
        names = lists["pure" if platform == "any" else "compiled"].split()
        download(names, platform, PYTHON, cache / "popular" / platform)
        for wheel in sorted((cache / "popular" / platform).glob("*.whl")):
            outcomes += verify_paths([wheel])
    for outcome in outcomes:
        for code in sorted(codes(outcome, "error")):
            first = next(each for each in outcome.findings if each.code == code)
            print(f"error: {outcome.wheel}: [{code}] {first.path}: {first.message}")
    warned = Counter(code for outcome in outcomes for code in codes(outcome, "warning"))
    for code, count in warned.most_common():
        print(f"{count:4} wheels get the warning {code}")
    failed = sum(outcome.status == "failed" for outcome in outcomes)
    projects = len({outcome.package for outcome in outcomes})
    print(f"{failed} of {len(outcomes)} wheels of {projects} popular projects get an error.")
    known = lists["faults"]
    return all(codes(each, "error") <= {*known.get(each.package, ())} for each in outcomes)


def main() -> None:
    """Try the lists that the command names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="keeps the wheels; empty it to get newer ones")
    parser.add_argument("--only", choices=["broken", "popular"])
    arguments = parser.parse_args()
    lists = tomllib.loads(LISTS.read_text(encoding="utf-8"))
    passed = [
        arguments.only == "popular" or try_broken(lists["broken"], arguments.cache),
        arguments.only == "broken" or try_popular(lists["popular"], arguments.cache),
    ]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
