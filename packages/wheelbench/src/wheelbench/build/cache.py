"""Keep finished builds under their fingerprints, within a size limit."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from wheelbench.storage import cache_folder, copy_into, sha256_of, write_text

_FORMAT = 1
_ENTRY = "entry.json"


class BuildCache:
    """One folder for each build. Its entry file is written last, and touched on each use."""

    def __init__(self) -> None:
        self.folder = cache_folder() / "builds"
        self._lock = FileLock(cache_folder() / "builds.lock")

    def restore(self, key: str, source: Path, destination: Path) -> list[Path] | None:
        """Copy a build's files to `destination`, unless it is absent, stale or damaged."""
        folder = self.folder / key
        with self._lock:
            try:
                entry = json.loads((folder / _ENTRY).read_bytes())
                if entry["format"] != _FORMAT:
                    return None
                if not (_intact(folder, entry["files"]) and _intact(source, entry["watched"])):
                    return None
                (folder / _ENTRY).touch()
                return [copy_into(folder / name, destination) for name in entry["files"]]
            except (OSError, ValueError, KeyError, TypeError, AttributeError):
                return None

    def store(self, key: str, files: list[Path], watched: Mapping[str, str], limit: float) -> None:
        """Keep a build's files, then drop the least recently used builds past `limit` bytes.

        `watched` holds the hashes of source files that the key does not cover.
        """
        folder = self.folder / key
        with self._lock:
            shutil.rmtree(folder, ignore_errors=True)
            hashes = {file.name: sha256_of(copy_into(file, folder)) for file in files}
            entry = {"format": _FORMAT, "files": hashes, "watched": watched}
            write_text(folder / _ENTRY, json.dumps(entry))
            self._shrink(limit)

    def size(self) -> tuple[int, int]:
        """Return the number of builds and their bytes."""
        with self._lock:
            sizes = [_size(folder) for folder in self.folder.glob("*")]
        return len(sizes), sum(sizes)

    def clean(self) -> None:
        """Remove every build."""
        with self._lock:
            if self.folder.exists():
                shutil.rmtree(self.folder)

    def _shrink(self, limit: float) -> None:
        total = 0
        for folder in sorted(self.folder.glob("*"), key=_last_use, reverse=True):
            size = _size(folder)
            if total + size > limit or not _last_use(folder):
                shutil.rmtree(folder, ignore_errors=True)
            else:
                total += size


def _intact(folder: Path, hashes: Mapping[str, str]) -> bool:
    return all(sha256_of(folder / name) == digest for name, digest in hashes.items())


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob("*"))


def _last_use(folder: Path) -> int:
    entry = folder / _ENTRY
    return entry.stat().st_mtime_ns if entry.exists() else 0
