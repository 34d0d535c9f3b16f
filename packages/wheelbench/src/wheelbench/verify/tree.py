"""An unpacked wheel, checked against a RECORD."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelbench.results import Finding
from wheelbench.verify import installed
from wheelbench.verify.checks.archive.record import (
    SYNTAX,
    UNLISTED_FILE,
    compare_files,
    compare_release,
    form_findings,
)
from wheelbench.verify.disk import hash_files, is_bytecode, walk
from wheelbench.verify.tally import Tally, Waivers
from wheelbench.wheel import Member, Record, UnreadableError, read_record

_REMEDY = "Unpack the wheel again into an empty folder."


def verify_tree(path: Path, root: Path, release: Record | None, waivers: Waivers) -> Tally:
    """Check the files under `root` against the RECORD at `path`, and against a release."""
    started = time.perf_counter()
    try:
        record = read_record(path, lenient=True)
    except UnreadableError as error:
        tally = Tally(path.name, "any", path.name)
        tally.add(waivers.apply([SYNTAX.at(path.name, str(error))]))
        return tally
    own = record.own_path or _guess_own_path(record)
    package = canonicalize_name(own.partition("-")[0]) if "-" in own else path.name
    tally = Tally(package, installed.read_target((root / own).parent), path.name)
    tally.add(waivers.apply(_check(record, own, root, release)))
    tally.seconds = time.perf_counter() - started
    return tally


def _check(record: Record, own: str, root: Path, release: Record | None) -> Iterator[Finding]:
    records = [record, release] if release else [record]
    present = _own_files(root, own, records, release)
    listed = [path for path in present if any(path in other.by_path for other in records)]
    files = hash_files({path: root / path for path in listed}, records)
    files |= {path: Member(path, 0, "") for path in sorted(set(present) - set(listed))}
    if f"{own.removesuffix('RECORD')}INSTALLER" in record.by_path:
        # An installer wrote this RECORD, with rows for bytecode and for scripts elsewhere.
        yield from installed.compare_listed(record, own, root)
        places = {installed.locate(root, path) for path in record.by_path}
        for path in files:
            if root / path not in places:
                yield UNLISTED_FILE.at(path, "RECORD has no row for it", _REMEDY)
    else:
        yield from form_findings(record, own)
        yield from compare_files(record, files, own, _REMEDY)
    if release:
        shipped = {path: file for path, file in files.items() if not _is_added(path, own)}
        yield from compare_release(release, shipped, own)


def _own_files(root: Path, own: str, records: list[Record], release: Record | None) -> list[str]:
    """List the tree, without what Python, an installer or another distribution put there."""
    is_installed = (root / own).with_name("INSTALLER").is_file()
    others = _files_of_others(root, own) if is_installed or not release else set()
    if release:
        # Another RECORD cannot vouch for a file amid the release's own.
        folders = {path.rpartition("/")[0] for path in release.by_path} - {""}
        others = {path for path in others if path.rpartition("/")[0] not in folders}
    if is_installed:
        others |= installed.ENVIRONMENT_FILES
    return [
        path
        for path in walk(root)
        if any(path in record.by_path for record in records)
        or not (path in others or is_bytecode(path) or _is_added(path, own))
    ]


def _files_of_others(root: Path, own: str) -> set[str]:
    listed: set[str] = set()
    for path in root.glob("*.dist-info/RECORD"):
        if path != root / own:
            with contextlib.suppress(UnreadableError):
                listed.update(read_record(path, lenient=True).by_path)
    return {path.removeprefix("../../") for path in listed}


def _is_added(path: str, own: str) -> bool:
    folder, _, name = path.rpartition("/")
    return f"{folder}/RECORD" == own and name in installed.INSTALLER_FILES


def _guess_own_path(record: Record) -> str:
    tops = (row.path.partition("/")[0] for row in record.rows)
    return next((f"{top}/RECORD" for top in tops if top.endswith(".dist-info")), "RECORD")
