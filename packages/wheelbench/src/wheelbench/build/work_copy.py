"""A copy of the work tree, in which a backend and the project's commands may write."""

import contextlib
import fnmatch
import itertools
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from wheelbench.build.git_copy import commit_all, copy_git_folder, hide_change
from wheelbench.errors import StepError
from wheelbench.process import Task, query
from wheelbench.storage import write_text
from wheelbench.workspace import Package
from wheelbench.workspace.mentions import build_scripts, project_root
from wheelbench.workspace.sources import has_byte_order_mark, is_leftover

_LEVELS_ABOVE = 3
_MOST_FILES = 1000
_MOST_BYTES = 20_000_000
# `meson dist` fails outside a repository, and within one leaves out every uncommitted change.
PACKS_ONLY_COMMITS = ("mesonpy",)


class WorkCopy:
    """Copies the repository around a package, or else its workspace, with a `.git` of its own.

    It has the files that git ignores, but no cache, environment or output. What lies beside the
    tree is linked, and so is anything large that git does not track and no build script names.
    The copy is for the project's `commands` if there are any, and else for making the sdist.
    """

    def __init__(self, task: Task, root: Path, package: Package, commands: str = "") -> None:
        self._task = task
        self._package = package
        self._commands = commands
        self.top, tracked = _extent(root if commands else project_root(root, package), package)
        self._has_git = tracked is not None
        files = [*(tracked or []), *(package.folder / name for name in package.declared_inputs)]
        self._source = {*files, *(up for each in {f.parent for f in files} for up in _up(each))}
        self._base = _up(self.top)[: _LEVELS_ABOVE + 1][-1]
        # The name is the same in each build, since a compiler may write it into a binary.
        names = (f"{'project' if commands else 'tree'}{number}" for number in itertools.count())
        self.folder = next(path for path in map(task.scratch.joinpath, names) if not path.exists())
        self.links: set[Path] = set()
        task.activity = "copying the source"
        try:
            self._copy_folder(self.top)
            self._link_surroundings()
            self._prepare_git()
        except OSError as error:
            raise StepError(f"the source cannot be copied: {error}") from error

    def place_of(self, original: Path) -> Path:
        """Return where a path of the work tree is in the copy."""
        return self.folder / original.relative_to(self._base)

    def original_of(self, path: Path) -> Path:
        """Return the path of the work tree that one in the copy stands for."""
        return self._base / path.relative_to(self.folder)

    def leaves_out(self, original: Path) -> bool:
        """Whether a path is, or lies in, something that is never copied."""
        below = itertools.takewhile(lambda up: up not in self._source, _up(original))
        return original.is_relative_to(self.top) and any(map(self._is_left_out, below))

    def replace_link(self, original: Path) -> None:
        """Copy what was only linked."""
        self.place_of(original).unlink()
        self.links.remove(original)
        self._copy(original)

    def _is_left_out(self, path: Path) -> bool:
        # In an unpacked sdist the egg-info is source: with no git, only it lists the files.
        if path.suffix == ".egg-info" and (self._package.folder / "PKG-INFO").is_file():
            return False
        return is_leftover(path)

    def _copy_folder(self, folder: Path) -> None:
        self.place_of(folder).mkdir(parents=True)
        for path in folder.iterdir():
            if path.name == ".git":
                copy_git_folder(path, self.place_of(path))
            elif path in self._source:
                self._copy(path)
            elif not (self._is_left_out(path) or self._task.scratch.is_relative_to(path)):
                # What cannot be read, or goes meanwhile, is of no use to a build either.
                with contextlib.suppress(PermissionError, FileNotFoundError):
                    may_link = folder in self._source and _is_large(path)
                    if not (may_link and not self._is_needed(path) and self._link(path)):
                        self._copy(path)

    def _copy(self, path: Path) -> None:
        copy = self.place_of(path)
        if path.is_symlink():
            with contextlib.suppress(OSError):  # Windows may allow no links
                copy.symlink_to(path.readlink(), path.is_dir())
                return
        if path.is_dir():
            self._copy_folder(path)
        elif path.is_file():
            shutil.copy2(path, copy)

    def _link(self, path: Path) -> bool:
        with contextlib.suppress(OSError):
            self.place_of(path).symlink_to(path, path.is_dir())
            self.links.add(path)
        return path in self.links

    def _is_needed(self, path: Path) -> bool:
        """Whether a backend may pass over a link to this path, or a command write through it."""
        folders = (up for up in _up(path) if up.is_relative_to(self._package.folder))
        if any((folder / "__init__.py").exists() for folder in folders):
            return True
        text = " ".join([self._commands, *build_scripts(self._package).values()])
        words = re.findall(r"(?<![\w.*-])[\w.*-]*\w[\w.*-]*(?![\w.*-]| *=)", text)
        return any(fnmatch.fnmatch(path.name, word) for word in set(words))

    def _link_surroundings(self) -> None:
        for inner in itertools.takewhile(lambda up: up != self._base, _up(self.top)):
            with contextlib.suppress(OSError):
                for path in itertools.islice(inner.parent.iterdir(), _MOST_FILES):
                    if path != inner and path.name != ".git":
                        self._link(path)

    def _prepare_git(self) -> None:
        top = self.place_of(self.top)
        if self._has_git:
            # To git a link is a file, which a rule for a folder does not ignore.
            inside = (path for path in self.links if path.is_relative_to(self.top))
            rules = "".join(f"\n/{path.relative_to(self.top).as_posix()}" for path in inside)
            (top / ".git/info").mkdir(parents=True, exist_ok=True)
            with (top / ".git/info/exclude").open("ab") as file:
                file.write(os.fsencode(rules))
        if self._commands:
            return
        folder = self.place_of(self._package.folder)
        commits = self._package.backend in PACKS_ONLY_COMMITS
        pyproject = folder / "pyproject.toml"
        if has_byte_order_mark(pyproject):
            if self._has_git and not commits:
                hide_change(self._task, pyproject)
            write_text(pyproject, pyproject.read_text(encoding="utf-8-sig"))
        if commits:
            commit_all(self._task, folder, is_new=not self._has_git)


def _extent(root: Path, package: Package) -> tuple[Path, list[Path] | None]:
    """Return the folder to copy, and the files that git tracks, if git knows the project."""
    top = next((up for up in _up(root) if (up / ".git").exists()), None)
    listing = query(["git", "ls-files", "-z", "--recurse-submodules"], top) if top else None
    if top is None or listing is None:
        return root, None
    tracked = [top / name for name in listing.split("\0") if name]
    # An unpacked sdist may lie in a folder that an enclosing repository ignores.
    is_unknown = top != root and not any(path.is_relative_to(root) for path in tracked)
    if is_unknown and query(["git", "check-ignore", package.folder], top):
        return root, None
    return top, tracked


def _up(path: Path) -> list[Path]:
    return [path, *path.parents]


def _is_large(path: Path) -> bool:
    totals = enumerate(itertools.accumulate(_sizes(path)))
    return any(count > _MOST_FILES or size > _MOST_BYTES for count, size in totals)


def _sizes(path: Path) -> Iterator[int]:
    yield path.lstat().st_size
    if path.is_dir() and not path.is_symlink():
        for inner in path.iterdir():
            yield from _sizes(inner)
