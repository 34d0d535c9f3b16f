"""Run in a test environment: pytest on some folders of a source tree."""

from __future__ import annotations

import os
import runpy
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

TAKE_A_PATH = ("--ignore", "--ignore-glob", "--deselect", "-c", "--rootdir", "--confcutdir")


def argument_for(folder: Path) -> str:
    """Name a subpackage as a module, since its tests have to lie within the wheel's package."""
    top = folder
    while top.parent.name and (top / "__init__.py").exists():
        if not (top.parent / "__init__.py").exists():
            break
        top = top.parent
    spec = None if top == folder else find_spec(top.name)
    if not (spec and spec.submodule_search_locations):
        return str(folder)
    installed = Path(spec.submodule_search_locations[0], folder.relative_to(top))
    shutil.copytree(folder, installed, copy_function=copy_if_absent, dirs_exist_ok=True)
    return ".".join(folder.relative_to(top.parent).parts)


def copy_if_absent(source: str, destination: str) -> None:
    """What the wheel ships stays as it is."""
    if not Path(destination).exists():
        shutil.copyfile(source, destination)


def main(source: str, *words: str) -> None:
    """Do as `python -m pytest` does in the source tree. `words` are folders, `--` and arguments."""
    os.chdir(source)
    folders, more = words[: words.index("--")], words[words.index("--") + 1 :]
    arguments = [argument_for(Path(folder)) for folder in folders]
    by_name = any(not Path(argument).is_dir() for argument in arguments)
    sys.path[:1] = [str(Path.cwd())]
    # A file or a test that the user names takes the place of the whole folders.
    options = ["", *more]
    named = (word for before, word in zip(options, more) if before not in TAKE_A_PATH)  # noqa: B905
    if any(
        word.replace("\\", "/").removeprefix("./").startswith(f"{folder}/")
        for word in named
        for folder in folders
    ):
        arguments = []
    sys.argv[1:] = [*["--pyargs"] * by_name, *arguments, *more]
    runpy.run_module("pytest", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
