"""The copy of zig that builds and test environments share."""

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


def zig_caches(local: Path) -> dict[str, str]:
    """Return the variables that share zig's own libraries, and keep other objects in `local`."""
    shared = tools_folder() / "zig" / "cache"
    return {"ZIG_GLOBAL_CACHE_DIR": str(shared), "ZIG_LOCAL_CACHE_DIR": str(local)}
