"""Where a history lies: in a folder, or on a git branch of its own. Both only ever gain files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from filelock import FileLock

from wheelbench.errors import UsageError
from wheelbench.history.branch import Branch
from wheelbench.history.entry import (
    LIST_FILE,
    MACHINE_FILE,
    Entry,
    entry_files,
    entry_of,
    listing_with,
    parse_json,
    read_entry,
)
from wheelbench.results import Outcome
from wheelbench.storage import write_text
from wheelbench.workspace.output import mark_as_output
from wheelbench.workspace.repository import Repository
from wheelbench.workspace.sources import is_project


class Store(Protocol):
    """A history. `str` names its place."""

    def files(self) -> Mapping[str, bytes]:
        """Return its JSON files by their relative paths."""

    def append(self, entries: list[Entry]) -> None:
        """Add entries. One that is there already changes nothing."""


@dataclass(frozen=True)
class Folder:
    """A folder of asv results."""

    path: Path

    def __post_init__(self) -> None:
        if self.path.is_file() or is_project(self.path):
            raise UsageError(f"{self.path} cannot hold results. Give --results a folder for them.")

    def __str__(self) -> str:
        return str(self.path)

    def files(self) -> Mapping[str, bytes]:
        """Return its JSON files by their relative paths."""
        paths = [*self.path.glob(LIST_FILE), *sorted(self.path.glob("*/*.json"))]
        return {path.relative_to(self.path).as_posix(): path.read_bytes() for path in paths}

    def append(self, entries: list[Entry]) -> None:
        """Add entries. Each file appears whole, and a result only after those that it needs."""
        mark_as_output(self.path)
        listing = self.path / LIST_FILE
        with FileLock(self.path / ".lock"):
            listed = parse_json(listing.read_bytes(), listing) if listing.exists() else {}
            write_text(listing, listing_with(listed, entries))
            for entry in entries:
                for name, text in entry_files(entry).items():
                    write_text(self.path / name, text)


def open_store(project: Path, out: Path, results: Path | str | None, branch: str | None) -> Store:
    """Return the history that the options name."""
    if results is not None and branch is not None:
        raise UsageError("A history is in a folder or on a branch: give --results or --branch.")
    if branch is None:
        return Folder(Path(results or out / "results").resolve())
    return Branch(Repository.required(project, "--branch"), branch)


def record(store: Store, outcomes: Iterable[Outcome]) -> None:
    """Append what the outcomes measured."""
    if entries := list(filter(None, map(entry_of, outcomes))):
        store.append(entries)


def read_history(store: Store) -> list[Entry]:
    """Return every entry, in the order in which they were measured."""
    entries = []
    for name, content in store.files().items():
        file = Path(str(store), name)
        if file.name not in (LIST_FILE, MACHINE_FILE):
            entries.append(read_entry(parse_json(content, file), file))
    return sorted(filter(None, entries), key=lambda entry: entry.started)
