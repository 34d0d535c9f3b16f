"""Verify what the user names: wheels, folders of wheels, or a RECORD and its tree."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelbench.errors import UsageError, suggestion
from wheelbench.results import Finding, Outcome, Waiver
from wheelbench.verify import archive
from wheelbench.verify.record import check_record, check_release
from wheelbench.verify.tree import verify_tree
from wheelbench.verify.verdict import Verdict, Waivers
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
        return (archive.fault_finding(error.fault),)
    return tuple(found for check in (*archive.CHECKS, check_record) for found in check(facts))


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
    sieve = Waivers(waivers)
    release = _read_release(against) if against else None
    subjects = _find_subjects(paths, root, trees=release is not None)
    wheels = [path for path, tree in subjects.items() if tree is None]
    folders = {path: Path() if together else path.absolute().parent for path in wheels}
    named = [path for path in paths if path.is_dir()]
    verdicts = _verify_wheels(folders, named, sieve, release, inspect, jobs)
    for path, tree in subjects.items():
        if tree is not None:
            verdicts[path] = verify_tree(path, tree, release, sieve)

    not_run = ["installed", *([] if wheels else _WHEEL_FAMILIES)]
    not_run += [] if inspect else ["manifest"]
    not_run += [] if release else ["release"]
    ordered = [verdicts[path] for path in subjects]
    if ordered:
        ordered[-1].add(sieve.apply(sieve.unused(tuple(not_run))))
    return tuple(verdict.outcome(strict) for verdict in ordered)


def _verify_wheels(
    folders: dict[Path, Path],
    named: list[Path],
    sieve: Waivers,
    release: Record | None,
    inspect: Inspection | None,
    jobs: int | None,
) -> dict[Path, Verdict]:
    """`folders` has the folder of each wheel, and `named` the folders that the user named."""
    paths = list(folders)
    verdicts = {path: _blank_verdict(path) for path in paths}
    crowds = Counter(folders.values())
    summaries = {}
    with read_wheels(paths, jobs=jobs, against=release) as wheels:
        # These load while the threads are already hashing.
        from wheelbench.verify import checks, folder

        for position, wheel in wheels:
            verdict = verdicts[paths[position]]
            if isinstance(wheel, UnreadableError):
                verdict.add(sieve.apply([archive.fault_finding(wheel.fault)]))
                continue
            started = time.perf_counter()
            verdict.add(sieve.apply(checks.check_wheel(wheel)))
            if release:
                own = f"{wheel.dist_info}/RECORD"
                verdict.add(sieve.apply(check_release(release, wheel.files, own)))
            if inspect:
                verdict.add(sieve.apply(inspect(wheel)))
            home = folders[paths[position]]
            if crowds[home] > 1 or (named and len(paths) > 1):
                summaries[position] = folder.summarise(wheel, home)
            verdict.seconds = wheel.seconds + time.perf_counter() - started
    reported = set()
    for position, found in folder.check_folders(summaries):
        reported.add((position, found.code, found.path))
        verdicts[paths[position]].add(sieve.apply([found]))
    for top in named:
        below = {key: each for key, each in summaries.items() if paths[key].is_relative_to(top)}
        for position, found in folder.check_subfolders(below):
            if (position, found.code, found.path) not in reported:
                warnings = map(folder.as_subfolder_warning, sieve.apply([found]))
                verdicts[paths[position]].add(sieve.apply(warnings))
    return verdicts


def _blank_verdict(path: Path) -> Verdict:
    try:
        name = parse_file_name(path.name)
    except DamageError:
        return Verdict(canonicalize_name(path.stem.partition("-")[0]), "any", path.name)
    return Verdict(name.package, name.target, path.name)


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
