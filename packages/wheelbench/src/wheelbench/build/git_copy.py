"""Give a copy of a work tree a repository of its own, in which git answers as in the original."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from wheelbench.process import Task, inherited_variables
from wheelbench.workspace import Package
from wheelbench.workspace.repository import OWN_AUTHOR

# Any fixed date makes archives repeatable. A commit's date would make equal sources differ.
SOURCE_DATE_EPOCH = "1577836800"
# Within a git hook, these name the user's own repository and index.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_STATE = ("HEAD", "config", "index", "info", "packed-refs", "refs", "reftable", "shallow")


def build_variables() -> dict[str, str]:
    """Return the variables that a build starts from. None leads git back to the work tree."""
    inherited = {k: v for k, v in inherited_variables().items() if k not in _LOCATIONS}
    return {"SOURCE_DATE_EPOCH": SOURCE_DATE_EPOCH, **inherited}


def copy_git_folder(original: Path, copy: Path) -> None:
    """Copy a `.git`, also that of a submodule or a linked work tree. Its objects are borrowed."""
    own = _followed(original, original.parent) if original.is_file() else original
    common = _followed(own / "commondir", own) if (own / "commondir").is_file() else own
    (copy / "objects/info").mkdir(parents=True)
    (copy / "objects/info/alternates").write_bytes(os.fsencode(common / "objects") + b"\n")
    for folder in dict.fromkeys([common, own]):
        for path in [*(folder / name for name in _STATE), *folder.glob("sharedindex.*")]:
            if path.is_dir():
                shutil.copytree(path, copy / path.name, dirs_exist_ok=True)
            elif path.is_file():
                shutil.copy2(path, copy / path.name)
    if (config := copy / "config").is_file():
        tied = rb"(?im)^\s*(worktree|bare|fsmonitor)\s*=.*$"
        config.write_bytes(re.sub(tied, b"", config.read_bytes()))


@contextlib.contextmanager
def lending_git(package: Package, source: Path) -> Iterator[bool]:
    """Within the block, git answers in an unpacked sdist as in the package, if it has any git."""
    inner = {up for name in package.files for up in Path(name).parents}
    folders = {name: package.folder / name / ".git" for name in inner if (source / name).is_dir()}
    enclosing = (up / ".git" for up in (package.folder, *package.folder.parents))
    folders[Path()] = next(filter(Path.exists, enclosing), package.folder / ".git")
    lent = {source / name / ".git": git for name, git in folders.items() if git.exists()}
    lent = {copy: git for copy, git in lent.items() if not copy.exists()}
    for copy, original in lent.items():
        copy_git_folder(original, copy)
    try:
        yield bool(lent)
    finally:  # The backend has to take its version and its files from the sdist.
        for copy in lent:
            shutil.rmtree(copy)


def own_all_objects(task: Task, folder: Path) -> None:
    """Copy the objects that a repository has borrowed, so that it works in a container too."""
    if (borrowed := folder / ".git/objects/info/alternates").exists():
        _git(task, folder, "repack", "-a", "-d", "--quiet")
        borrowed.unlink()


def hide_change(task: Task, file: Path) -> None:
    """Keep a file that has no change from counting as changed, whatever is written to it."""
    if not _git(task, file.parent, "status", "--porcelain", "--", file.name):
        _git(task, file.parent, "update-index", "--assume-unchanged", "--", file.name)


def commit_all(task: Task, folder: Path, *, is_new: bool) -> None:
    """Commit a folder's changes, if it has any."""
    if is_new:
        _git(task, folder, "init", "--quiet")
    if _git(task, folder, "status", "--porcelain", "--untracked-files=normal", "--", "."):
        _git(task, folder, "add", "--all", "--", ".")
        options = ["--quiet", "--allow-empty", "--no-gpg-sign", "--message", "The work tree"]
        _git(task, folder, "commit", *options)


def _followed(pointer: Path, folder: Path) -> Path:
    return folder / os.fsdecode(pointer.read_bytes()).removeprefix("gitdir:").strip()


def _git(task: Task, folder: Path, *arguments: str) -> str:
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"@{SOURCE_DATE_EPOCH} +0000")
    command = ["git", "-c", f"core.hooksPath={task.scratch / 'no-hooks'}", *arguments]
    variables = build_variables() | OWN_AUTHOR | dates
    return task.capture("copying the source", command, cwd=folder, variables=variables)
