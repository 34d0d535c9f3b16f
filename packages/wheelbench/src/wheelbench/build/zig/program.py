"""Keep zig at one path for every environment that has it."""

import shutil
from importlib import metadata, resources
from pathlib import Path

from wheelbench.platforms import HOST_OS
from wheelbench.process import Task
from wheelbench.storage import tools_folder


def zig_program(task: Task) -> Path:
    """Return a copy of the installed zig, made on first use.

    zig compiles its C and C++ libraries again, which takes minutes, whenever their path changes.
    """

    def copy(folder: Path) -> None:
        task.activity = "setting zig up"
        shutil.copytree(str(resources.files("ziglang")), folder)

    folder = tools_folder() / "zig" / f"zig-{metadata.version('ziglang')}"
    return task.make_once(folder, copy) / f"zig{HOST_OS.executable_suffix}"
