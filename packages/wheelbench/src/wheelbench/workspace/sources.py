"""Tell a package's source files from what tools, this one included, leave among them."""

import codecs
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from wheelbench.process import query
from wheelbench.storage import write_text

_PROJECT_FILES = ("pyproject.toml", "setup.py")
# Marks an output folder of the harness, wherever `--out` put it.
OUTPUT_MARKER = ".wheelbench-output"

_GENERATED = frozenset(
    {".git", ".hg", ".hypothesis", ".nox", ".tox", "__pycache__", "node_modules"}
)
_GENERATED_AT_TOP = frozenset({"build", "dist", "wheelhouse"})
_LEFTOVER_FILES = frozenset({".coverage", ".DS_Store"})
_MARKERS = (OUTPUT_MARKER, "CACHEDIR.TAG", "pyvenv.cfg")


def source_files(folder: Path) -> list[str]:
    """Return relative POSIX paths: those that git does not ignore, or without git all of them.

    Caches, environments and build products are left out either way.
    """
    listing = query(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], folder)
    listed = set((listing or "").split("\0")) - {""}
    # An unpacked sdist may lie in a folder that an enclosing repository ignores.
    if listed.isdisjoint(_PROJECT_FILES):
        return sorted(_walk(folder, ""))
    parents = {parent for name in listed for parent in Path(name).parents if parent.name}
    generated = tuple(f"{path.as_posix()}/" for path in parents if is_generated(folder / path))
    files: set[str] = set()
    for name in listed:
        if name.startswith(generated):
            continue
        if (folder / name).is_dir():  # a submodule, or a link to a folder
            files.update(_walk(folder / name, f"{name.rstrip('/')}/"))
        elif (folder / name).is_file():
            files.add(name)
    return sorted(files)


def copy_missing(folder: Path, names: Iterable[str], destination: Path) -> None:
    """Copy each of these files that the destination lacks."""
    for name in names:
        copy = destination / name
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(folder / name, copy)
            if copy.name == "pyproject.toml" and has_byte_order_mark(copy):
                write_text(copy, copy.read_text(encoding="utf-8-sig"))


def has_byte_order_mark(file: Path) -> bool:
    """Whether a file starts with one. Backends and pytest refuse such a pyproject.toml."""
    return file.is_file() and file.read_bytes().startswith(codecs.BOM_UTF8)


def is_project(folder: Path) -> bool:
    """Whether a folder has a file that describes a Python project."""
    return any((folder / name).is_file() for name in _PROJECT_FILES)


def is_generated(folder: Path) -> bool:
    """Whether a folder is a cache, an environment or a tool's output."""
    return (
        folder.name in _GENERATED
        or folder.name.endswith(".egg-info")
        or any((folder / marker).exists() for marker in _MARKERS)
    )


def is_leftover(path: Path) -> bool:
    """Whether a file or folder is one that tools leave behind, and that no build may see."""
    try:
        return path.name in _LEFTOVER_FILES or is_generated(path)
    except OSError:
        return False


def _walk(top: Path, prefix: str) -> Iterator[str]:
    seen = set()
    for parent, folders, names in os.walk(top, followlinks=True):
        here = Path(parent)
        if here.resolve() in seen:
            folders.clear()
            continue
        seen.add(here.resolve())
        skipped = _GENERATED_AT_TOP if here == top and not prefix else frozenset()
        folders[:] = sorted(
            name for name in folders if name not in skipped and not is_generated(here / name)
        )
        for name in names:
            if name != ".git" and (here / name).is_file():
                yield prefix + (here / name).relative_to(top).as_posix()
