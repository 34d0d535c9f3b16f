"""Build a wheel twice, and say how the two differ."""

import dataclasses
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

from wheelbench.build.request import BuildRequest, Built
from wheelbench.build.sdist import SharedSdist
from wheelbench.errors import StepError
from wheelbench.manifest.difference import compare
from wheelbench.manifest.origin import SBOM_PATH
from wheelbench.process import Task
from wheelbench.storage import copy_into, sha256_of
from wheelbench.wheel import UnreadableError, read_wheel

# A zip archive counts time in steps of two seconds, within which two dates look alike.
_CLOCK_STEP = 2.0
_MOST_NAMED = 20


def build_twice(
    task: Task, request: BuildRequest, build: Callable[[BuildRequest], Built], evidence: Path
) -> Built:
    """Return the wheel if a second build gives the same bytes. Else keep both under `evidence`."""
    request = dataclasses.replace(request, use_cache=False)
    started = time.monotonic()
    first = build(request)
    time.sleep(max(0.0, started + _CLOCK_STEP - time.monotonic()))
    task.write("Building again, in another folder.")
    with task.elsewhere():
        sdist = SharedSdist(request.package, task.scratch / "sdists")
        second = build(dataclasses.replace(request, sdist=sdist))
    if first.wheel.name == second.wheel.name and sha256_of(first.wheel) == sha256_of(second.wheel):
        task.note("reproducible: two builds in different folders gave the same bytes")
        return first
    copy_into(first.wheel, evidence / "first")
    copy_into(second.wheel, evidence / "second")
    cause = _cause(task, first.wheel, second.wheel)
    raise StepError(f"not reproducible: {cause}. Both wheels are under {evidence}")


def _cause(task: Task, first: Path, second: Path) -> str:
    try:
        difference = compare(first, read_wheel(first), second, read_wheel(second))
    except UnreadableError as error:
        return f"the wheels differ, and one is unreadable: {error}"
    paths = [change.path for change in difference.files]
    # The SBOM holds the other files' hashes, so it is a cause only if nothing else differs.
    paths = [path for path in paths if not path.endswith(SBOM_PATH)] or paths
    for path in paths:
        task.write(f"differs: {path}")
    if paths:
        more = len(paths) - _MOST_NAMED
        rest = f" and {more:,} more, which the log lists" if more > 0 else ""
        return f"the two builds differ in {', '.join(paths[:_MOST_NAMED])}{rest}"
    if first.name != second.name:
        return f"the two builds are named {first.name} and {second.name}"
    return f"the files are the same, and the archives differ only in {_packing(first, second)}"


def _packing(first: Path, second: Path) -> str:
    with zipfile.ZipFile(first) as one, zipfile.ZipFile(second) as other:
        record = next((name for name in one.namelist() if name.endswith("-info/RECORD")), None)
        aspects: dict[str, Callable[[zipfile.ZipFile], object]] = {
            "their dates": lambda archive: _attribute(archive, "date_time"),
            "their order": zipfile.ZipFile.namelist,
            "their permissions": lambda archive: _attribute(archive, "external_attr"),
            "the text of RECORD": lambda archive: _attribute(archive, "CRC").get(record or ""),
        }
        differing = [name for name, aspect in aspects.items() if aspect(one) != aspect(other)]
    return " and ".join(differing) or "their compression or headers"


def _attribute(archive: zipfile.ZipFile, name: str) -> dict[str, object]:
    return {info.filename: getattr(info, name) for info in archive.infolist()}
