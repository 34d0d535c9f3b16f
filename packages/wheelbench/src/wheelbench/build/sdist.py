"""Make a package's sdist once a command, and unpack it for each build."""

import contextlib
import tarfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from wheelbench.build.backend import call_backend
from wheelbench.build.observation import Observed, Observer
from wheelbench.build.work_copy import WorkCopy
from wheelbench.errors import StepError
from wheelbench.process import Task
from wheelbench.storage import copy_into
from wheelbench.workspace import Package
from wheelbench.workspace.inputs import Input, SourceStates
from wheelbench.workspace.sources import source_files


class SharedSdist:
    """The sdist that every target of one package is built from. Its copy in `folder` is `path`."""

    def __init__(self, package: Package, folder: Path) -> None:
        self._package = package
        self._folder = folder
        self.path: Path | None = None
        self._lock = threading.Lock()
        self._made: tuple[str, bytes, Observed] | None = None
        self._sources: set[tuple[str, str]] = set()

    def get(self, task: Task, make: Callable[[], tuple[Path, Observed]]) -> tuple[Path, Observed]:
        """Return the task's own copy of the sdist, and what was read to make it.

        The first caller makes it.
        """
        with self._lock:
            if self._made is None:
                self._sources = self._present_sources()
                sdist, observed = make()
                self.path = copy_into(sdist, self._folder)
                self._made = sdist.name, sdist.read_bytes(), observed
        name, content, observed = self._made
        (task.scratch / name).write_bytes(content)
        return task.scratch / name, observed

    def changed_since(self) -> set[Path]:
        """Return the source files that have changed, come or gone since the sdist was begun."""
        return {self._package.folder / name for name, _ in self._sources ^ self._present_sources()}

    def _present_sources(self) -> set[tuple[str, str]]:
        states = SourceStates(self._package.folder)
        names = [*source_files(self._package.folder), *self._package.extra_inputs]
        return {(name, states.of(Input("file", name))) for name in names}


def unpack(sdist: Path, folder: Path) -> Path:
    """Unpack an sdist into an empty folder, and return the project's folder within it."""
    with _opened(sdist) as archive:
        # Python 3.11.0 to 3.11.3 have no extraction filters.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    match list(folder.glob("*")):
        case [project] if project.is_dir():
            return project
    raise StepError(f"{sdist.name} must hold exactly one folder")


def make_sdist(package: Package, root: Path, observer: Observer) -> tuple[Path, Observed]:
    """Call the backend in a copy of the work tree. Return the sdist, and what was read."""
    copy = WorkCopy(observer.environment.task, root, package)
    source = copy.place_of(package.folder)
    sdist = call_backend(observer, source, "sdist")
    members = _members(sdist)
    if packed := copy.links.intersection(package.folder / name for name in members):
        for path in packed:  # The backend may have packed the link itself.
            copy.replace_link(path)
        sdist = call_backend(observer, source, "sdist")
        members = _members(sdist)
    observed = observer.collect(copy)
    # A backend may leave the packing to a program that is not observed, such as git.
    for name in members:
        if not copy.leaves_out(package.folder / name):
            folder = str(PurePosixPath(name).parent)
            observed.inputs |= {Input("file", name), Input("folder", folder)}
    return sdist, observed


def _members(sdist: Path) -> list[str]:
    """Return the sdist's files and links, relative to the project's folder."""
    with _opened(sdist) as archive:
        return [member.name.partition("/")[2] for member in archive if not member.isdir()]


@contextlib.contextmanager
def _opened(sdist: Path) -> Iterator[tarfile.TarFile]:
    try:
        with tarfile.open(sdist) as archive:
            yield archive
    except (tarfile.TarError, EOFError) as error:
        raise StepError(f"{sdist.name} cannot be unpacked: {error}") from error
