"""The things that a build read, and the state that each is in now."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from wheelbench.process import query
from wheelbench.storage import sha256_of
from wheelbench.workspace.sources import is_leftover, source_files

_SOURCE_KINDS = ("file", "exists", "folder", "sources", "git")


class Input(NamedTuple):
    """One thing that a build depends on. A path within the project is relative to the package.

    | kind | its state |
    | `file`, `exists`, `folder` | a path's content, its type, or the names in it |
    | `sources` | every source file below a folder |
    | `git` | the commit, tags, tracked files, changes, and if so named the `branch` |
    | `variable`, `environment` | one variable, or all of them |
    | `program` | the program of this name on PATH |
    | `requirements` | what the build requirements and these, one a line, resolve to |
    """

    kind: str
    name: str = ""

    @property
    def is_source(self) -> bool:
        """Whether it belongs to the project, and not to the machine."""
        return self.kind in _SOURCE_KINDS and not Path(self.name).is_absolute()


def digest(value: object) -> str:
    """Hash plain data."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()


class SourceStates:
    """Reads the states of files and of git, each once. A `hidden` path counts as absent."""

    def __init__(self, folder: Path, hidden: Callable[[Path], bool] = lambda _: False) -> None:
        self._folder = folder
        self._is_hidden = hidden
        self._known: dict[Input, str] = {}

    def of(self, item: Input) -> str:
        """Return a text that changes whenever the input does."""
        if item not in self._known:
            try:
                self._known[item] = self._read(item)
            except (OSError, ValueError):
                self._known[item] = "absent"
        return self._known[item]

    def of_files(self, names: Iterable[str]) -> str:
        """Return one state for these files."""
        shown = (name for name in names if not self._is_hidden(self.path(name)))
        return digest([(name, self.of(Input("file", name))) for name in shown])

    def path(self, name: str) -> Path:
        """Return the path that an input names."""
        return Path(os.path.normpath(self._folder / name))

    def _read(self, item: Input) -> str:
        if item.kind == "git":
            return self._git(with_branch=item.name == "branch")
        path = self.path(item.name)
        if self._is_hidden(path):
            return "absent"
        if item.kind == "sources":
            return self.of_files(f"{item.name}/{name}" for name in source_files(path))
        if item.kind == "folder":
            names = sorted(os.listdir(path))  # noqa: PTH208
            if item.is_source:
                paths = (path / name for name in names if not self._is_hidden(path / name))
                names = [each.name for each in paths if not is_leftover(each)]
            return digest(names)
        mode = path.stat().st_mode
        if item.kind == "file" and stat.S_ISREG(mode):
            return sha256_of(path) + ("x" if mode & stat.S_IXUSR else "")
        # .git is a file in a linked work tree.
        return "folder" if stat.S_ISDIR(mode) or path.name == ".git" else "file"

    def _git(self, *, with_branch: bool) -> str:
        def ask(*arguments: str) -> list[str]:
            output = query(["git", "--no-optional-locks", *arguments], self._folder)
            return (output or "").split("\n")

        def shown(names: list[str]) -> list[str]:
            return [name for name in names if not self._is_hidden(self.path(name))]

        status = ask("status", "--porcelain=v2", "--branch", "--untracked-files=no")
        wanted = ("# branch.oid", "# branch.head") if with_branch else "# branch.oid"
        changed = [line.rpartition(" ")[2] for line in status if line[:1] not in "#"]
        tags = ask("tag", "--merged", "HEAD", "--format=%(refname) %(objectname)")
        head = [line for line in status if line.startswith(wanted)]
        depth = ask("rev-parse", "--is-shallow-repository")
        return digest([head, bool(shown(changed)), tags, depth, shown(ask("ls-files"))])
