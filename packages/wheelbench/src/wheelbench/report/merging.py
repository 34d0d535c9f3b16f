"""Merge the results that several machines left, and hold them against the plan."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from packaging.utils import canonicalize_name

from wheelbench.errors import UsageError
from wheelbench.platforms import PLATFORMS
from wheelbench.report.document import (
    COMPARISON_FILE,
    PLAN_FILE,
    RESULT_FILE,
    Stored,
    StoredJob,
    read_stored,
)
from wheelbench.results import STATUS_ORDER, Outcome, Result
from wheelbench.storage import copy_into
from wheelbench.target import ANY

_Key = tuple[str, str]


@dataclass(frozen=True)
class _Source:
    """One document, and the output folder that it lies in."""

    folder: Path
    stored: Stored

    def outcomes_of(self, job: _Key) -> list[Outcome]:
        """Return a job's outcomes. A pure package's tests name the targets that they ran on."""
        package, target = job
        return [
            outcome
            for outcome in self.stored.outcomes
            if outcome.package == package and target in (outcome.target, "any")
        ]

    def weight(self, job: _Key) -> tuple[bool, int]:
        """Rank the sources of a job. Of a pure wheel, Linux's has the repository's line ends."""
        own = self.outcomes_of(job)
        tests = [each.target for each in own if each.step == "test" and job[1] == "any"]
        return any(_place(each)[0] == ANY.system for each in tests), len(own)


def merge_results(paths: Sequence[Path], out: Path) -> Result:
    """Merge the documents in these files and folders, and gather their wheels and sdists in `out`.

    If one of them is a plan, each of its jobs that built nothing, or has no test outcome, fails.
    So does each of a pure package's Pythons that was not tested on one of its systems.
    """
    sources = [_source(file, out) for file in _documents(paths, out)]
    jobs = [job for source in sources for job in source.stored.jobs or ()]
    has_plan = any(source.stored.jobs is not None for source in sources)
    everything = [outcome for source in sources for outcome in source.stored.outcomes]
    planned = [(job.package, job.target) for job in jobs]
    builds = [(each.package, each.target) for each in everything if each.step == "build"]
    outcomes: list[Outcome] = []
    built: list[tuple[Path, list[Outcome]]] = []
    for job in dict.fromkeys(planned if has_plan else builds):
        # A sibling is built wherever it is needed. The machine that also tested it speaks for it.
        source = max(sources, key=lambda each: each.weight(job))
        own = source.outcomes_of(job)
        outcomes += _as_planned(job, own) if has_plan else own
        built.append((source.folder, own))
    # The first job's sdist wins. It is Linux's, where a checkout changes no line ends.
    for folder, own in reversed(built):
        _gather(folder, own, out)
    outcomes += everything
    outcomes += [each for job in jobs if job.target == "any" for each in _untested(job, outcomes)]
    return Result(_without_repeats(outcomes))


def _source(file: Path, out: Path) -> _Source:
    """An earlier report may have merged an earlier comparison into the result beside this one."""
    stored = read_stored(file)
    if file.name == RESULT_FILE and file.with_name(COMPARISON_FILE).exists():
        others = tuple(each for each in stored.outcomes if each.step != "compare")
        stored = dataclasses.replace(stored, outcomes=others)
    outcomes = tuple(_with_files(each, file.parent, out) for each in stored.outcomes)
    return _Source(file.parent, dataclasses.replace(stored, outcomes=outcomes))


def _with_files(outcome: Outcome, folder: Path, out: Path) -> Outcome:
    """Bring along what the page links to: a failure's log, and the profiles."""

    def brought(path: Path | None, kind: str) -> Path | None:
        parts = PureWindowsPath(path or "").parts  # It may be another system's path.
        starts = (n for n, part in enumerate(parts) if part == kind and ".." not in parts)
        for inner in (Path(*parts[start:]) for start in starts):
            file = (folder / inner).resolve()
            if file.is_file() and file.is_relative_to(folder.resolve()):
                return file if file == out / inner else copy_into(file, (out / inner).parent)
        return path

    comparisons = tuple(
        dataclasses.replace(each, profile=brought(each.profile, "profiles"))
        for each in outcome.comparisons
    )
    log = brought(outcome.log, "logs") if outcome.status == "failed" else outcome.log
    return dataclasses.replace(outcome, comparisons=comparisons, log=log)


def _documents(paths: Sequence[Path], out: Path) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        found = [path]
        if path.is_dir():
            names = PLAN_FILE, RESULT_FILE, COMPARISON_FILE
            found = [file for name in names for file in sorted(path.rglob(name))]
            # An earlier merge into a folder below must not stand in for a result that is gone.
            if path.resolve() != out:
                found = [file for file in found if file.resolve() != out / RESULT_FILE]
        if not found:
            raise UsageError(f"{path} holds no {RESULT_FILE}. `wheelbench run` writes one.")
        files += found
    return files


def _as_planned(job: _Key, outcomes: list[Outcome]) -> list[Outcome]:
    build = next((outcome for outcome in outcomes if outcome.step == "build"), None)
    # A job that is only built is a sibling of another job, and its own machine left nothing.
    if build is None or not any(outcome.step == "test" for outcome in outcomes):
        reason = "this job was planned, but left no result"
        return [
            Outcome(step="build", package=job[0], target=job[1], status="failed", reason=reason)
        ]
    if build.status != "skipped":
        return outcomes
    reason = f"this job was planned, but built nothing: {build.reason}"
    return [dataclasses.replace(build, status="failed", reason=reason), *outcomes]


def _place(identifier: str) -> tuple[str, str]:
    """Return a target's system and Python. One with no platform's row, as on iOS, stands alone."""
    python, _, platform = identifier.partition("-")
    return PLATFORMS[platform].os.name if platform in PLATFORMS else platform, python


def _untested(job: StoredJob, outcomes: list[Outcome]) -> list[Outcome]:
    tests = (each for each in outcomes if (each.step, each.package) == ("test", job.package))
    tested = {_place(each.target) for each in tests}
    missing = {_place(name): name for name in reversed(job.tested_on) if _place(name) not in tested}
    reason = "this test was planned, but left no result"
    return [
        Outcome(step="test", package=job.package, target=name, status="failed", reason=reason)
        for name in reversed(missing.values())
    ]


def _without_repeats(outcomes: list[Outcome]) -> tuple[Outcome, ...]:
    """Keep the first outcome of each step, unless a later one says more: no failure is lost."""
    kept: dict[object, Outcome] = {}
    for outcome in outcomes:
        # `verify` on a folder may judge several wheels of one target, and hardware may differ.
        wheel = outcome.wheel if outcome.step == "verify" and outcome.builder is None else None
        key = outcome.step, outcome.package, outcome.target, wheel, outcome.hardware, outcome.commit
        earlier = kept.setdefault(key, outcome)
        if STATUS_ORDER.index(outcome.status) > STATUS_ORDER.index(earlier.status):
            kept[key] = outcome
    return tuple(kept.values())


def _gather(folder: Path, outcomes: list[Outcome], out: Path) -> None:
    if folder.resolve() == out:
        return
    for build in (each for each in outcomes if each.step == "build" and each.wheel):
        wheel = folder / "wheels" / Path(str(build.wheel)).name
        if wheel.is_file():
            copy_into(wheel, out / "wheels")
        release = _release("-".join(wheel.name.split("-")[:2]))
        for sdist in folder.glob("sdists/*.tar.gz"):
            if _release(sdist.name.removesuffix(".tar.gz")) == release:
                copy_into(sdist, out / "sdists")


def _release(stem: str) -> tuple[str, str]:
    name, _, version = stem.rpartition("-")
    return canonicalize_name(name), version
