"""Verify what the user names: wheels, folders of wheels, or a RECORD and its tree."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.utils import canonicalize_name

from wheelbench.errors import UsageError, near_miss
from wheelbench.importing import IMPORT_LOCK
from wheelbench.results import Finding, Outcome, Waiver
from wheelbench.verify.checks import run_checks
from wheelbench.verify.checks.archive import record, structure
from wheelbench.verify.tally import WHEEL_SUBJECTS, Tally, Waivers
from wheelbench.verify.tree import verify_tree
from wheelbench.wheel import Record, UnreadableError, Wheel, read_record, read_wheel, read_wheels
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.filename import parse_file_name

if TYPE_CHECKING:
    from wheelbench.verify.checks.folder.agreement import Summary

Inspection = Callable[[Wheel], Iterable[Finding]]


def check_contents(wheel: Path, waivers: Sequence[Waiver] = ()) -> tuple[Finding, ...]:
    """Check the archive and RECORD only, which must be right even before repair."""
    try:
        findings = list(run_checks([structure, record], read_wheel(wheel)))
    except UnreadableError as error:
        findings = [structure.fault_finding(error.fault)]
    return tuple(Waivers(waivers).apply(findings))


def verify_paths(
    paths: Sequence[Path],
    *,
    waivers: Sequence[Waiver] = (),
    strict: bool = False,
    root: Path | None = None,
    against: Path | None = None,
    inspect: Inspection | None = None,
    together: bool = False,
) -> tuple[Outcome, ...]:
    """Return an outcome for each wheel or tree, in the order given.

    `inspect` adds findings from the same facts. An unused waiver warns on the last outcome.
    With `together`, the wheels are compared as if they lay in one folder.
    """
    release = _read_release(against) if against else None
    verifier = Verifier(waivers, strict, inspect, release, together=together)
    subjects = _find_subjects(paths, root, trees=release is not None)
    wheels = [path for path, tree in subjects.items() if tree is None]
    verifier.check(wheels, compared=len(wheels) > 1)
    for path, tree in subjects.items():
        if tree is not None:
            verifier.check_tree(path, tree)
    verifier.finish(list(subjects), [path for path in paths if path.is_dir()])
    return tuple(map(verifier.outcome, subjects))


class Verifier:
    """Checks wheels as they come, from any thread, and at the end compares them."""

    def __init__(
        self,
        waivers: Sequence[Waiver],
        strict: bool,
        inspect: Inspection | None,
        release: Record | None = None,
        *,
        together: bool,
    ) -> None:
        self._waiving = Waivers(waivers)
        self._strict, self._inspect, self._release = strict, inspect, release
        self._together = together
        self._tallies: dict[Path, Tally] = {}
        self._summaries: dict[Path, Summary] = {}

    def check(self, paths: Sequence[Path], *, compared: bool = True) -> None:
        """Run the checks on single wheels. Of those to be `compared`, keep a summary."""
        release, apply = self._release, self._waiving.apply
        with read_wheels(paths, against=release) as wheels:
            with IMPORT_LOCK:  # These load while the threads are already hashing.
                from wheelbench.verify.checks import order
                from wheelbench.verify.checks.folder.agreement import summarise

            for position, wheel in wheels:
                path = paths[position]
                tally = self._tallies[path] = _blank_tally(path)
                if isinstance(wheel, UnreadableError):
                    tally.add(apply([structure.fault_finding(wheel.fault)]))
                    continue
                started = time.perf_counter()
                tally.add(apply(run_checks(order.MODULES, wheel)))
                if release:
                    own = f"{wheel.dist_info}/RECORD"
                    tally.add(apply(record.compare_release(release, wheel.files, own)))
                if self._inspect:
                    tally.add(apply(self._inspect(wheel)))
                if compared:
                    folder = Path() if self._together else path.absolute().parent
                    self._summaries[path] = summarise(wheel, folder)
                tally.seconds = wheel.seconds + time.perf_counter() - started

    def check_tree(self, path: Path, tree: Path) -> None:
        """Hold the files under `tree` against the RECORD at `path`."""
        self._tallies[path] = verify_tree(path, tree, self._release, self._waiving)

    def finish(self, paths: Sequence[Path], named: Sequence[Path] = ()) -> set[Path]:
        """Compare what was checked, in this order, and return the paths that gain a finding.

        `named` holds the folders that the user named. An unused waiver warns on the last path.
        """
        from wheelbench.verify.checks.folder import agreement

        apply = self._waiving.apply
        summaries = {n: self._summaries[p] for n, p in enumerate(paths) if p in self._summaries}
        found = list(agreement.check_folders(summaries))
        reported = {(key, each.code, each.path) for key, each in found}
        for top in named:
            below = {key: each for key, each in summaries.items() if paths[key].is_relative_to(top)}
            for key, each in agreement.check_subfolders(below):
                if (key, each.code, each.path) not in reported:
                    found += ((key, agreement.as_subfolder_warning(f)) for f in apply([each]))
        found = [(key, kept) for key, each in found for kept in apply([each])]
        has_wheels = any(path.suffix == ".whl" for path in paths)
        not_run = ["installed", *([] if has_wheels else WHEEL_SUBJECTS)]
        not_run += [] if self._inspect else ["manifest"]
        not_run += [] if self._release else ["release"]
        if paths:
            found += ((-1, each) for each in apply(self._waiving.unused(tuple(not_run))))
        for key, each in found:
            self._tallies[paths[key]].add([each])
        return {paths[key] for key, _ in found}

    def outcome(self, path: Path) -> Outcome:
        """Judge a path by its findings so far."""
        return self._tallies[path].outcome(self._strict)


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
            hint = near_miss(path.name, (sibling.name for sibling in path.parent.glob("*")))
            raise UsageError(f"{path}: there is no such file or folder. {hint}".rstrip())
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
