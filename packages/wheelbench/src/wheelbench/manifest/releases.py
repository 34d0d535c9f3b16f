"""The append-only record of released wheels: each one's RECORD, and the hash of its file."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from wheelbench.errors import UsageError
from wheelbench.storage import cache_folder, replacing, sha256_of, usable_folder
from wheelbench.wheel import Wheel, parse_record

_SCHEMA = 1


@dataclass(frozen=True)
class Release:
    """One wheel's entry. `path` is where its RECORD is kept."""

    wheel: str
    path: Path
    record: bytes
    sha256: str
    size: int

    @property
    def is_recorded(self) -> bool:
        """Whether both of the entry's files are there."""
        return self.path.exists() and _hash_path(self.path).exists()

    def contents(self) -> dict[Path, bytes]:
        """The entry's files. The hash comes first, so that no RECORD is ever without one."""
        facts = {"schema": _SCHEMA, "wheel": self.wheel, "sha256": self.sha256, "size": self.size}
        text = json.dumps(facts, indent=2) + "\n"
        return {_hash_path(self.path): text.encode(), self.path: self.record}


def release_of(wheel: Wheel, manifests: Path) -> Release:
    """Return the entry that a verified wheel would get."""
    folder = manifests / "releases" / wheel.name.package / str(wheel.name.version)
    with zipfile.ZipFile(wheel.path) as archive:
        record = archive.read(f"{wheel.dist_info}/RECORD")
    path = folder / f"{wheel.path.stem}.RECORD"
    return Release(wheel.name.text, path, record, sha256_of(wheel.path), wheel.size)


def recorded_hash(record: Path) -> str | None:
    """Return the SHA-256 of the wheel that a RECORD was released with, if it lies beside it."""
    path = _hash_path(record)
    if record.suffix != ".RECORD" or not path.is_file():
        return None
    try:
        facts = json.loads(path.read_bytes())
        if facts["schema"] != _SCHEMA:
            raise UsageError(f"{path} is in format {facts['schema']}. Upgrade wheelbench.")
        return bytes.fromhex(facts["sha256"]).hex()
    except (KeyError, TypeError, ValueError) as error:
        raise UsageError(f"{path} is damaged. Restore it from version control.") from error


def append(releases: Sequence[Release]) -> dict[Release, str]:
    """Write every entry that is not there yet. If any conflicts, write none and return why."""
    with FileLock(usable_folder(cache_folder()) / "releases.lock"):
        firsts = {release.path: release for release in reversed(releases)}
        causes = {release: _conflict(release, firsts[release.path]) for release in releases}
        conflicts = {release: cause for release, cause in causes.items() if cause}
        if not conflicts:
            _write({path: data for each in releases for path, data in each.contents().items()})
        return conflicts


def _conflict(release: Release, first: Release) -> str:
    if release != first:
        return "another wheel of the same name has other bytes"
    # Rows are compared, not bytes: git may have changed the line ends.
    stored = parse_record(release.path.read_bytes()) if release.path.exists() else None
    if stored and set(stored.rows) != set(parse_record(release.record).rows):
        return f"{release.path} records other files. Give this build a new version"
    if recorded_hash(release.path) not in (None, release.sha256):
        return f"{_hash_path(release.path)} records another hash. Give this build a new version"
    return ""


def _write(files: dict[Path, bytes]) -> None:
    new = [path for path in files if not path.exists()]
    try:
        for path in new:
            with replacing(path) as scratch:
                scratch.write_bytes(files[path])
    except BaseException:
        for path in filter(Path.exists, new):
            path.unlink()
        raise


def _hash_path(record: Path) -> Path:
    return record.with_suffix(".json")
