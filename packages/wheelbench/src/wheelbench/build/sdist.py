"""Make a package's sdist once a command, and unpack it for each build."""

import gzip
import tarfile
import threading
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from wheelbench.build.backend import call_backend
from wheelbench.build.snapshot import needs_snapshot, take_snapshot
from wheelbench.errors import StepError
from wheelbench.storage import copy_into, replacing
from wheelbench.target.environment import Environment
from wheelbench.workspace import Package
from wheelbench.workspace.sources import OUTPUT_MARKER, has_byte_order_mark

# Any fixed date makes archives repeatable. A commit's date would make equal sources differ.
SOURCE_DATE_EPOCH = "1577836800"


class SharedSdist:
    """The sdist that every target of one package is built from."""

    def __init__(self, package: Package, folder: Path) -> None:
        self._package = package
        self._folder = folder
        self._lock = threading.Lock()
        self._path: Path | None = None
        self.source_digest: str | None = None

    def get(self, environment: Callable[[], Environment]) -> Path:
        """Return the sdist. The first caller makes it, in an environment with the backend."""
        with self._lock:
            if self._path is None:
                self.source_digest = self._package.source_digest()
                self._path = copy_into(_make(self._package, environment()), self._folder)
            return self._path


def unpack(sdist: Path, folder: Path) -> Path:
    """Unpack an sdist into an empty folder, and return the project's folder within it."""
    try:
        with tarfile.open(sdist) as archive:
            # Python 3.11.0 to 3.11.3 have no extraction filters.
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder)
    except (tarfile.TarError, EOFError) as error:
        raise StepError(f"{sdist.name} cannot be unpacked: {error}") from error
    match list(folder.glob("*")):
        case [project] if project.is_dir():
            return project
    raise StepError(f"{sdist.name} must hold exactly one folder")


def member_paths(sdist: Path) -> list[str]:
    """Return the sdist's files, relative to the project's folder."""
    with tarfile.open(sdist) as archive:
        return [member.name.partition("/")[2] for member in archive if member.isfile()]


def _make(package: Package, environment: Environment) -> Path:
    source = package.folder
    if needs_snapshot(package):
        source = environment.task.scratch / "snapshot"
        take_snapshot(environment.task, package, source, SOURCE_DATE_EPOCH)
    elif has_byte_order_mark(source / "pyproject.toml"):
        source = environment.task.scratch / "without-bom"
        package.copy_files(source)
    sdist = call_backend(environment, source, "sdist")
    try:
        _drop_output_folders(sdist, package.folder)
    except (tarfile.TarError, EOFError) as error:
        raise StepError(f"{sdist.name} cannot be read: {error}") from error
    return sdist


def _drop_output_folders(sdist: Path, source: Path) -> None:
    """Take our own output out again: hatchling reads no .gitignore but the project's."""
    parents = {parent for name in member_paths(sdist) for parent in PurePosixPath(name).parents}
    outputs = tuple(f"{path}/" for path in parents if (source / path / OUTPUT_MARKER).exists())
    if not outputs:
        return
    with (
        replacing(sdist) as scratch,
        scratch.open("wb") as file,
        gzip.GzipFile("", "wb", fileobj=file, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as new,
        tarfile.open(sdist) as old,
    ):
        for member in old:
            if not f"{member.name.partition('/')[2]}/".startswith(outputs):
                new.addfile(member, old.extractfile(member) if member.isfile() else None)
