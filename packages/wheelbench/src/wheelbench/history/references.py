"""The wheels that a history keeps, beside which each later commit is timed."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from wheelbench.history.run import BenchRun
from wheelbench.storage import copy_into, sha256_of
from wheelbench.workspace.output import mark_as_output

FOLDER = "references"
_NAME = re.compile(r"[0-9a-f]{12}")


def offer(wheels: Iterable[Path], out: Path) -> str:
    """Put a wheel and its siblings where recording finds them, and return their name."""
    files = sorted(wheels, key=lambda path: path.name)
    name = hashlib.sha256(" ".join(map(sha256_of, files)).encode()).hexdigest()[:12]
    mark_as_output(out / FOLDER)
    for file in files:
        copy_into(file, out / FOLDER / name)
    return name


def offered_files(runs: Iterable[BenchRun], outs: Sequence[Path]) -> Mapping[str, Path]:
    """Return the wheels that these runs have offered, by their paths in a history."""
    names = [run.new_reference for run in runs if _NAME.fullmatch(run.new_reference)]
    return {
        f"{FOLDER}/{name}/{file.name}": file
        for name in names
        for out in outs
        for file in out.glob(f"**/{FOLDER}/{name}/*.whl")
    }


def latest_reference(
    history: Sequence[BenchRun], package: str, target: str, machine: str
) -> str | None:
    """Name the reference to go on with: this kind of machine's last, or else any machine's."""
    found = [
        (run.hardware.name == machine, run.started, name)
        for run in history
        for name in [run.new_reference or _paired_with(run)]
        if (run.package, run.target) == (package, target) and _NAME.fullmatch(name)
    ]
    return max(found)[2] if found else None


def _paired_with(run: BenchRun) -> str:
    return next((each.pairing.reference for each in run.measurements if each.pairing), "")
