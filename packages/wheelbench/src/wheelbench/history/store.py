"""Where a history lies: in a folder, or on a git branch of its own. Both only ever gain files."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from wheelbench.errors import UsageError
from wheelbench.history.branch import Branch
from wheelbench.history.references import FOLDER, offered_files
from wheelbench.history.run import (
    LIST_FILE,
    MACHINE_FILE,
    BenchRun,
    files_for,
    parse_json,
    read_run,
    run_of,
)
from wheelbench.results import Outcome
from wheelbench.storage import copy_into, write_text
from wheelbench.workspace.output import mark_as_output
from wheelbench.workspace.repository import Repository
from wheelbench.workspace.sources import is_project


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

    def reference(self, name: str, scratch: Path) -> list[Path]:
        """Return copies of a reference's wheels."""
        return [copy_into(file, scratch) for file in self.path.glob(f"{FOLDER}/{name}/*.whl")]

    def append(self, runs: list[BenchRun], wheels: Mapping[str, Path]) -> None:
        """Add runs. Each file appears whole, and a result only after those that it needs."""
        mark_as_output(self.path)
        for name, wheel in wheels.items():
            if not (self.path / name).exists():
                copy_into(wheel, (self.path / name).parent)
        listing = self.path / LIST_FILE
        with FileLock(self.path / ".lock"):
            listed = parse_json(listing.read_bytes(), listing) if listing.exists() else {}
            for name, text in files_for(runs, listed).items():
                write_text(self.path / name, text)


# A history. `str` names its place. Appending a run that is there already changes nothing.
Store = Folder | Branch


def open_store(project: Path, out: Path, results: Path | str | None, branch: str | None) -> Store:
    """Return the history that the options name."""
    if results is not None and branch is not None:
        raise UsageError("A history is in a folder or on a branch: give --results or --branch.")
    if branch is None:
        return Folder(Path(results or out / "results").resolve())
    return Branch(Repository.required(project, "--branch"), branch)


def record(store: Store, outcomes: Iterable[Outcome], outs: Sequence[Path] = ()) -> None:
    """Append what the outcomes measured. A new reference's wheels are under one of `outs`."""
    if runs := list(filter(None, map(run_of, outcomes))):
        store.append(runs, offered_files(runs, outs))


def read_history(store: Store) -> list[BenchRun]:
    """Return every run, in the order in which they were measured."""
    runs = []
    for name, content in store.files().items():
        file = Path(str(store), name)
        if file.name not in (LIST_FILE, MACHINE_FILE):
            runs.append(read_run(parse_json(content, file), file))
    return sorted(filter(None, runs), key=lambda run: run.started)
