"""An installed environment, checked against each distribution's RECORD."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelbench.errors import UsageError
from wheelbench.results import Finding, Outcome, Waiver
from wheelbench.results.checks import Check
from wheelbench.verify.checks.archive.record import (
    MISSING_FILE,
    RECORD_ABSENT,
    SYNTAX,
    compare_row,
    unhashed_paths,
)
from wheelbench.verify.disk import hash_files, is_bytecode, walk
from wheelbench.verify.tally import WHEEL_SUBJECTS, Tally, Waivers
from wheelbench.wheel import Record, UnreadableError, limits, read_record
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.filename import parse_file_name
from wheelbench.wheel.metadata import parse_headers

STRAY = Check.error(
    "installed-stray",
    "A distribution's folder holds a file that no RECORD lists.",
    "Remove the file.",
)
UNOWNED = Check.warning(
    "installed-unowned",
    "A file or folder in site-packages belongs to no distribution.",
    "Remove it, unless you put it there.",
)
TWICE = Check.error(
    "installed-twice",
    "An environment has two dist-info folders for one project.",
    "Uninstall the project until it is gone, and install it again.",
)

# What installers add to a dist-info folder, and what uv and virtualenv add to site-packages.
INSTALLER_FILES = {"INSTALLER", "REQUESTED", "direct_url.json", "uv_cache.json", "uv_build.json"}
ENVIRONMENT_FILES = {"_virtualenv.pth", "_virtualenv.py", ".lock", "README.txt"}
_REMEDY = "Reinstall the distribution."
# An environment shows too little to say that a waiver for a wheel is unused.
_NOT_RUN = (*WHEEL_SUBJECTS, "release", "manifest")


def verify_installed(
    site_packages: Path, *, waivers: Sequence[Waiver] = (), strict: bool = False
) -> tuple[Outcome, ...]:
    """Return an outcome for each distribution, and one more if some files belong to none."""
    waiving = Waivers(waivers)
    if not site_packages.is_dir():
        raise UsageError(f"{site_packages}: there is no such folder.")
    folders = sorted([*site_packages.glob("*.dist-info"), *site_packages.glob("*.egg-info")])
    if not folders:
        raise UsageError(f"{site_packages} has no dist-info folder. Name a site-packages folder.")
    tallies: dict[str, Tally] = {}
    records: dict[str, Record] = {}
    seen: dict[str, str] = {}
    for folder in folders:
        started = time.perf_counter()
        package = canonicalize_name(folder.stem.partition("-")[0])
        tally = tallies[folder.name] = Tally(package, read_target(folder), None)
        if folder.suffix == ".dist-info" and seen.setdefault(package, folder.name) != folder.name:
            found = f"{seen[package]} is installed too"
            tally.add(waiving.apply([TWICE.at(folder.name, found)]))
        if _is_managed_elsewhere(folder):
            tally.skipped = f"{folder.name} has no RECORD"
        else:
            tally.add(waiving.apply(_check_distribution(folder, records)))
        tally.seconds = time.perf_counter() - started

    for owner, findings in _find_strays(site_packages, folders, records).items():
        kept = list(waiving.apply(findings))
        if kept:
            tallies.setdefault(owner, Tally(site_packages.name, "any", None)).add(kept)
    next(reversed(tallies.values())).add(waiving.apply(waiving.unused(_NOT_RUN)))
    return tuple(tally.outcome(strict) for tally in tallies.values())


def compare_listed(record: Record, own: str, root: Path) -> Iterator[Finding]:
    """Every file that an installer's RECORD lists is there and unchanged."""
    for problem in record.problems:
        yield SYNTAX.at(own, f"In RECORD, {problem}", _REMEDY)
    exempt = unhashed_paths(own)
    rows = [
        row
        for row in record.by_path.values()
        if not (row.path in exempt or row.path.endswith("/") or is_bytecode(row.path))
    ]
    files = hash_files({row.path: locate(root, row.path) for row in rows}, [record])
    for row in rows:
        if row.path not in files:
            found = "RECORD lists it, but there is no such file to read"
            yield MISSING_FILE.at(row.path, found, _REMEDY)
        elif row.digest:
            yield from compare_row(row, files[row.path], _REMEDY)


def read_target(dist_info: Path) -> str:
    """Return the target that the tags in a dist-info folder's WHEEL name."""
    tags = [tag.split("-") for tag in parse_headers(_read(dist_info / "WHEEL")).get_all("Tag")]
    columns = (".".join(sorted(set(column))) for column in zip(*tags[:16], strict=False))
    try:
        return parse_file_name(f"name-0-{'-'.join(columns)}.whl").target
    except DamageError:
        return "any"


def _read(path: Path) -> bytes:
    try:
        small = path.is_file() and path.stat().st_size <= limits.DOCUMENT_BYTES
        return path.read_bytes() if small else b""
    except (OSError, ValueError):
        return b""


def _is_managed_elsewhere(folder: Path) -> bool:
    # System package managers leave RECORD out on purpose, so that pip will not uninstall.
    installer = _read(folder / "INSTALLER").strip()
    return not (folder / "RECORD").is_file() and installer not in (b"pip", b"uv")


def _check_distribution(folder: Path, records: dict[str, Record]) -> Iterator[Finding]:
    own = f"{folder.name}/RECORD"
    if not (folder / "RECORD").is_file():
        yield RECORD_ABSENT.at(own, "The installer's RECORD is gone", _REMEDY)
        return
    try:
        records[folder.name] = read_record(folder / "RECORD", lenient=True)
    except UnreadableError as error:
        yield SYNTAX.at(own, str(error), _REMEDY)
        return
    yield from compare_listed(records[folder.name], own, folder.parent)


def locate(root: Path, path: str) -> Path:
    """Return where the file of an installer's row lies."""
    # `pip install --target` moves scripts and data into the folder after it has written RECORD.
    if path.startswith("../../") and not os.path.lexists(root / path):
        return root / path.removeprefix("../../")
    return root / path


def _find_strays(
    root: Path, folders: list[Path], records: Mapping[str, Record]
) -> dict[str, list[Finding]]:
    """Blame each unlisted file on the owner of its nearest folder, or else on ""."""
    listed = set(ENVIRONMENT_FILES)
    owners: dict[str, str] = {}
    for name, record in records.items():
        listed |= unhashed_paths(f"{name}/RECORD") | {f"{name}/{f}" for f in INSTALLER_FILES}
        for row in record.rows:
            path = re.sub(r"^(?:\./|\.\./\.\./)", "", row.path)
            listed.add(path)
            for parent in _parents(path):
                owners.setdefault(parent, name)
    unknown = {top for folder in folders if folder.name not in records for top in _tops(folder)}
    strays = defaultdict(list)
    for path in walk(root):
        top, slash, _ = path.partition("/")
        if path in listed or is_bytecode(path) or {top, top.partition(".")[0]} & unknown:
            continue
        owner = next((owners[parent] for parent in _parents(path) if parent in owners), "")
        if owner:
            strays[owner].append(STRAY.at(path, "No RECORD lists it"))
        elif not top.endswith(".virtualenv"):
            strays[""].append(UNOWNED.at(top + slash, "No RECORD lists it"))
    return strays


def _parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _tops(folder: Path) -> list[str]:
    """Guess the top-level names of a distribution that has no RECORD."""
    declared = _read(folder / "top_level.txt").decode(errors="replace").split()
    return [folder.name, folder.stem.partition("-")[0], *declared]
