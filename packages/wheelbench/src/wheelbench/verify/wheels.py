"""Verify what the user names: wheels, sdists, folders of them, or a RECORD and its tree."""

import contextlib
import dataclasses
import re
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
from wheelbench.wheel.sdist import Sdist, find_sdists, is_sdist, parse_sdist_name, read_sdist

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
    pypi: bool = False,
    since: str | None = None,
) -> tuple[Outcome, ...]:
    """Return an outcome for each wheel, sdist or tree, in the order given.

    `inspect` adds findings from the same facts. An unused waiver warns on the last outcome.
    With `together`, the wheels are compared as if they lay in one folder.
    `pypi` and `since` are the command's options of those names.
    """
    release = _read_release(against) if against else None
    verifier = Verifier(waivers, strict, inspect, release, together=together, pypi=pypi)
    subjects = _find_subjects(paths, root, trees=release is not None)
    files = [path for path, tree in subjects.items() if tree is None]
    if (pypi or since is not None) and len(files) < len(subjects):
        raise UsageError("--pypi and --since go with wheels and sdists, not with a RECORD.")
    remarks: dict[Path, str] = {}
    with contextlib.ExitStack() as downloads:
        if since is not None:
            from wheelbench.index.releases import Releases
            from wheelbench.verify.since import Since

            earlier = Since(downloads.enter_context(Releases()), since, files)
        verifier.check([path for path in files if not is_sdist(path)], compared=len(files) > 1)
        for path in filter(is_sdist, files):
            verifier.check_sdist(path)
        if since is not None:
            for path, each in *earlier.findings(), *(earlier.published_findings() if pypi else ()):
                verifier.add(path, [each])
            remarks = earlier.remarks
    for path, tree in subjects.items():
        if tree is not None:
            verifier.check_tree(path, tree)
    verifier.finish(list(subjects), [path for path in paths if path.is_dir()], since=bool(since))
    return tuple(with_remark(verifier.outcome(path), remarks.get(path, "")) for path in subjects)


def with_remark(outcome: Outcome, remark: str) -> Outcome:
    """Add to an outcome's reason."""
    return dataclasses.replace(outcome, reason="; ".join(filter(None, [outcome.reason, remark])))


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
        pypi: bool = False,
    ) -> None:
        self._waiving = Waivers(waivers)
        self._strict, self._inspect, self._release = strict, inspect, release
        self._together, self._pypi = together, pypi
        self._sdists: dict[Path, tuple[Sdist, Path]] = {}
        self._tallies: dict[Path, Tally] = {}
        self._summaries: dict[Path, Summary] = {}

    def check(
        self, paths: Sequence[Path], *, compared: bool = True, siblings: Sequence[Path] = ()
    ) -> None:
        """Run the checks on single wheels. Of those to be `compared`, keep a summary.

        A wheel may link the libraries of a dependency that is among `paths` or `siblings`.
        """
        neighbours = [*paths, *siblings]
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
                wheel = dataclasses.replace(wheel, neighbours=neighbours)
                tally.add(apply(run_checks(order.MODULES, wheel)))
                if release:
                    own = f"{wheel.dist_info}/RECORD"
                    tally.add(apply(record.compare_release(release, wheel.files, own)))
                if self._inspect:
                    tally.add(apply(self._inspect(wheel)))
                if self._pypi:
                    from wheelbench.verify.checks.pypi.files import wheel_refusals

                    tally.add(apply(wheel_refusals(wheel)))
                if compared:
                    self._summaries[path] = summarise(wheel, self._folder_of(path))
                tally.seconds = wheel.seconds + time.perf_counter() - started

    def check_sdist(
        self, path: Path, inspect: Callable[[Sdist], Iterable[Finding]] | None = None
    ) -> None:
        """Run the checks on one sdist, and keep it to compare it with the wheels."""
        with IMPORT_LOCK:
            from wheelbench.verify.checks.sdist.contents import UNREADABLE, sdist_findings

        started = time.perf_counter()
        release = parse_sdist_name(path.name)
        package = release[0] if release else canonicalize_name(re.split(r"[-.]", path.name)[0])
        tally = self._tallies[path] = Tally(package, "sdist", path.name)
        try:
            sdist = read_sdist(path)
        except UnreadableError as error:
            self.add(path, [UNREADABLE.at("", f"It cannot be read: {error.fault.detail}")])
            return
        self.add(path, sdist_findings(sdist))
        self.add(path, inspect(sdist) if inspect else ())
        if self._pypi:
            from wheelbench.verify.checks.pypi.files import sdist_refusals

            self.add(path, sdist_refusals(sdist))
        self._sdists[path] = sdist, self._folder_of(path)
        tally.seconds = time.perf_counter() - started

    def add(self, path: Path, findings: Iterable[Finding]) -> None:
        """Give more findings to a file that has been checked."""
        self._tallies[path].add(self._waiving.apply(findings))

    def check_tree(self, path: Path, tree: Path) -> None:
        """Hold the files under `tree` against the RECORD at `path`."""
        self._tallies[path] = verify_tree(path, tree, self._release, self._waiving)

    def finish(
        self, paths: Sequence[Path], named: Sequence[Path] = (), *, since: bool = False
    ) -> set[Path]:
        """Compare what was checked, in this order, and return the paths that gain a finding.

        `named` holds the folders that the user named. `since` says that those checks have run.
        An unused waiver warns on the last path that is no sdist.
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
        if self._sdists:
            from wheelbench.verify.checks.sdist.beside import check_beside_wheels

            keys = {path: key for key, path in enumerate(paths)}
            sdists = {path: each for path, each in self._sdists.items() if path in keys}
            beside = check_beside_wheels(sdists, list(summaries.values()))
            found += ((keys[path], each) for path, each in beside)
        found = [(key, kept) for key, each in found for kept in apply([each])]
        has_wheels = any(path.suffix == ".whl" for path in paths)
        not_run = ["installed", *([] if has_wheels else WHEEL_SUBJECTS)]
        not_run += [] if self._inspect else ["manifest"]
        not_run += [] if self._release else ["release"]
        ran = {"sdist": any(map(is_sdist, paths)), "pypi": self._pypi, "since": since}
        not_run += [subject for subject, has_run in ran.items() if not has_run]
        if paths:
            last = max(range(len(paths)), key=lambda key: (not is_sdist(paths[key]), key))
            found += ((last, each) for each in apply(self._waiving.unused(tuple(not_run))))
        for key, each in found:
            self._tallies[paths[key]].add([each])
        return {paths[key] for key, _ in found}

    def outcome(self, path: Path) -> Outcome:
        """Judge a path by its findings so far."""
        return self._tallies[path].outcome(self._strict)

    def _folder_of(self, path: Path) -> Path:
        return Path() if self._together else path.absolute().parent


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
    """Map each wheel and sdist to None, and each RECORD to the root of its tree."""
    if root is not None and not root.is_dir():
        raise UsageError(f"{root}: there is no such folder.")
    subjects: dict[Path, Path | None] = {}
    for path in paths:
        if path.is_dir():
            subjects |= _search(path, trees)
        elif not path.is_file():
            hint = near_miss(path.name, (sibling.name for sibling in path.parent.glob("*")))
            raise UsageError(f"{path}: there is no such file or folder. {hint}".rstrip())
        elif is_sdist(path) and trees:
            raise UsageError(f"{path} is an sdist, and --against is for wheels.")
        elif path.suffix == ".whl" or is_sdist(path):
            subjects[path] = None
        elif root is None:
            raise UsageError(f"{path} is no wheel or sdist. For a RECORD, give its tree as --root.")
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
    files = wheels if trees else wheels + find_sdists(path)
    if not files:
        raise UsageError(f"{path} holds no wheel or sdist. For an environment, use --installed.")
    return dict.fromkeys(files)
