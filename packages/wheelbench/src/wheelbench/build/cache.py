"""Keep finished builds with the states of their inputs, within a size limit."""

import contextlib
import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from wheelbench.build.fingerprint import Fingerprint, signature
from wheelbench.errors import UsageError
from wheelbench.storage import cache_folder, copy_into, sha256_of, write_text
from wheelbench.workspace.inputs import Input, digest

_FORMAT = 2
_ENTRY = "entry.json"


class BuildCache:
    """One folder for each build, named for its key and for the states of what it read.

    The entry file is written last, and touched on each use. There is no lock: a restored file is
    checked against its hash, so a build that another command removes or replaces is a miss.
    """

    def __init__(self) -> None:
        self.folder = cache_folder() / "builds"

    def restore(self, now: Fingerprint, destination: Path) -> tuple[list[Path], set[Input]] | None:
        """Copy the files of a build whose inputs are unchanged, and return them and the inputs."""
        for folder in self._builds(f"{now.key}-*"):
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
                entry = json.loads((folder / _ENTRY).read_bytes())
                rows = [(Input(*row[:2]), row[2], row[3]) for row in entry["inputs"]]
                if entry["format"] != _FORMAT or not all(_holds(now, *row) for row in rows):
                    continue
                files = [copy_into(folder / name, destination) for name in entry["files"]]
                if {file.name: sha256_of(file) for file in files} == entry["files"]:
                    with contextlib.suppress(OSError):  # A read-only cache still serves.
                        (folder / _ENTRY).touch()
                    return files, {row[0] for row in rows}
        return None

    def store(
        self, now: Fingerprint, files: list[Path], inputs: Iterable[Input], limit: float
    ) -> None:
        """Keep a build's files, then drop the least recently used builds past `limit` bytes."""
        # The inputs that take a process to check come last.
        ordered = sorted(inputs, key=lambda item: (item.kind in ("git", "requirements"), item))
        rows = [(*item, _signature(item), now.state(item)) for item in ordered]
        folder = self.folder / f"{now.key}-{digest([(*row[:2], row[3]) for row in rows])[:16]}"
        try:
            hashes = {file.name: sha256_of(copy_into(file, folder)) for file in files}
            entry = {"format": _FORMAT, "files": hashes, "inputs": rows}
            write_text(folder / _ENTRY, json.dumps(entry))
        except OSError:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        self._shrink(limit)

    def size(self) -> tuple[int, int]:
        """Return the number of builds and their bytes."""
        sizes = [_size(folder) for folder in self._builds()]
        return len(sizes), sum(sizes)

    def clean(self) -> None:
        """Remove every build."""
        try:
            if self.folder.exists():
                shutil.rmtree(self.folder)
        except OSError as error:
            raise UsageError(f"{self.folder} cannot be removed: {error.strerror}.") from error

    def _builds(self, pattern: str = "*") -> list[Path]:
        """Return the builds' folders, the most recently used first."""
        try:
            return sorted(self.folder.glob(pattern), key=_last_use, reverse=True)
        except OSError:
            return []

    def _shrink(self, limit: float) -> None:
        total = 0
        for folder in self._builds():
            size = _size(folder)
            if total + size > limit:
                shutil.rmtree(folder, ignore_errors=True)
            else:
                total += size


def _signature(item: Input) -> list[int]:
    return signature(Path(item.name)) if item.kind == "file" and not item.is_source else []


def _holds(now: Fingerprint, item: Input, signed: list[int], state: str) -> bool:
    return bool(signed and signed == _signature(item)) or now.state(item) == state


def _size(folder: Path) -> int:
    return sum(sum(signature(file)[:1]) for file in folder.glob("*"))


def _last_use(folder: Path) -> list[int]:
    return (signature(folder / _ENTRY) or signature(folder))[1:2]
