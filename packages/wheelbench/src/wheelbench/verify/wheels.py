"""Verify what the user names: wheels, folders of wheels, or a RECORD and its tree."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelbench.errors import UsageError, suggestion
from wheelbench.results import Finding, Outcome, Waiver
from wheelbench.verify.checks import run_checks
from wheelbench.verify.checks.archive import record, structure
from wheelbench.verify.tally import Tally, Waivers
from wheelbench.verify.tree import verify_tree
from wheelbench.wheel import Record, UnreadableError, Wheel, read_record, read_wheel, read_wheels
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.filename import parse_file_name

Inspection = Callable[[Wheel], Iterable[Finding]]

_WHEEL_FAMILIES = ("archive", "metadata", "sbom", "binary", "content", "folder")


def check_contents(wheel: Path) -> tuple[Finding, ...]:
    """Check the archive and RECORD only, which must be right even before repair."""
    try:
        facts = read_wheel(wheel)
    except UnreadableError as error:
        return (structure.fault_finding(error.fault),)
    return tuple(run_checks([structure, record], facts))


def verify_paths(
    paths: Sequence[Path],
    *,
    waivers: Sequence[Waiver] = (),
    strict: bool = False,
    root: Path | None = None,
    against: Path | None = None,
    inspect: Inspection | None = None,
    jobs: int | None = None,
    together: bool = False,
) -> tuple[Outcome, ...]:
    """Return an outcome for each wheel or tree, in the order given.

    `inspect` adds findings from the same facts. An unused waiver warns on the last outcome.
    With `together`, the wheels are compared as if they lay in one folder.
    """
    waiving = Waivers(waivers)
    release = _read_release(against) if against else None
    subjects = _find_subjects(paths, root, trees=release is not None)
    wheels = [path for path, tree in subjects.items() if tree is None]
    folders = {path: Path() if together else path.absolute().parent for path in wheels}
    named = [path for path in paths if path.is_dir()]
    tallies = _verify_wheels(folders, named, waiving, release, inspect, jobs)
    for path, tree in subjects.items():
        if tree is not None:
            tallies[path] = verify_tree(path, tree, release, waiving)

    not_run = ["installed", *([] if wheels else _WHEEL_FAMILIES)]
    not_run += [] if inspect else ["manifest"]
    not_run += [] if release else ["release"]
    ordered = [tallies[path] for path in subjects]
    if ordered:
        ordered[-1].add(waiving.apply(waiving.unused(tuple(not_run))))
    return tuple(tally.outcome(strict) for tally in ordered)


def _verify_wheels(
    folders: dict[Path, Path],
    named: list[Path],
    waiving: Waivers,
    release: Record | None,
    inspect: Inspection | None,
    jobs: int | None,
) -> dict[Path, Tally]:
    """`folders` has the folder of each wheel, and `named` the folders that the user named."""
    paths = list(folders)
    tallies = {path: _blank_tally(path) for path in paths}
    wheel_counts = Counter(folders.values())
    summaries = {}
    with read_wheels(paths, jobs=jobs, against=release) as wheels:
        # These load while the threads are already hashing.
        from wheelbench.verify.checks import order
        from wheelbench.verify.checks.folder import agreement

        for position, wheel in wheels:
            tally = tallies[paths[position]]
            if isinstance(wheel, UnreadableError):
                tally.add(waiving.apply([structure.fault_finding(wheel.fault)]))
                continue
            started = time.perf_counter()
            tally.add(waiving.apply(run_checks(order.MODULES, wheel)))
            if release:
                own = f"{wheel.dist_info}/RECORD"
                tally.add(waiving.apply(record.compare_release(release, wheel.files, own)))
            if inspect:
                tally.add(waiving.apply(inspect(wheel)))
            home = folders[paths[position]]
            if wheel_counts[home] > 1 or (named and len(paths) > 1):
                summaries[position] = agreement.summarise(wheel, home)
            tally.seconds = wheel.seconds + time.perf_counter() - started
    reported = set()
    for position, found in agreement.check_folders(summaries):
        reported.add((position, found.code, found.path))
        tallies[paths[position]].add(waiving.apply([found]))
    for top in named:
        below = {key: each for key, each in summaries.items() if paths[key].is_relative_to(top)}
        for position, found in agreement.check_subfolders(below):
            if (position, found.code, found.path) not in reported:
                warnings = map(agreement.as_subfolder_warning, waiving.apply([found]))
                tallies[paths[position]].add(waiving.apply(warnings))
    return tallies


def _blank_tally(path: Path) -> Tally:
    try:
        name = parse_file_name(path.name)
    except DamageError:
        return Tally(canonicalize_name(path.stem.partition("-")[0]), "any", path.name)
    return Tally(name.package, name.target, path.name)


def _read_release(path: Path) -> Record:
    try:
        return read_record(path)
    except UnreadableError as error:
        raise UsageError(f"{error}. Give --against the RECORD of a release.") from error


def _find_subjects(
    paths: Sequence[Path], root: Path | None, trees: bool
) -> dict[Path, Path | None]:
    """Map each wheel to None, and each RECORD to the root of its tree."""
    if root is not None and not root.is_dir():
        raise UsageError(f"{root}: there is no such folder.")
    subjects: dict[Path, Path | None] = {}
    for path in paths:
        if path.is_dir():
            subjects |= _search(path, trees)
        elif not path.is_file():
            raise UsageError(f"{path}: there is no such file or folder.{_nearest(path)}")
        elif path.suffix == ".whl":
            subjects[path] = None
        elif root is None:
            raise UsageError(f"{path} is no wheel. If it is a RECORD, name its tree with --root.")
        else:
            subjects[path] = root
    if root is not None and root not in subjects.values():
        raise UsageError("--root goes with a RECORD, and none is named.")
    return subjects


def _search(path: Path, trees: bool) -> dict[Path, Path | None]:
    records = list(path.glob("*.dist-info/RECORD")) if trees else []
    if len(records) == 1:
        return {records[0]: path}
    wheels = sorted(wheel for wheel in path.rglob("*.whl") if wheel.is_file())
    if not wheels:
        raise UsageError(f"{path} holds no wheel. For an environment, use --installed.")
    return dict.fromkeys(wheels)


def _nearest(path: Path) -> str:
    names = [sibling.name for sibling in path.parent.glob("*")]
    hint = suggestion(path.name, names)
    return f" {hint}" if hint.endswith("?") else ""
