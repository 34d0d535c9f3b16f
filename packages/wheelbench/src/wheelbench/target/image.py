"""Give a project's commands the programs that cibuildwheel's standard images have on PATH."""

import dataclasses
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from uv import find_uv_bin

from wheelbench.platforms.host import write_script
from wheelbench.process import Task
from wheelbench.target.identifier import host_target
from wheelbench.target.interpreter import native_python

_PROGRAM = re.compile(r"(?:^|[\s;&|(])(uvx?|python3\.(\d+t?))(?=\s)")


def with_image_programs(task: Task, command: str, variables: Mapping[str, str]) -> dict[str, str]:
    """Return variables whose PATH has each `uv`, `uvx` and `python3.N` that the command names."""
    folders = variables.get("PATH", "").split(os.pathsep)
    for name, minor in set(_PROGRAM.findall(command)):
        if minor and not shutil.which(name, path=folders[0]):
            # One of that name on PATH may be a version manager's, which starts nothing.
            python = native_python(task, dataclasses.replace(host_target(), python=f"cp3{minor}"))
            folders.insert(1, _folder_with(task, name, [python]))
        elif not shutil.which(name, path=variables.get("PATH")):
            mode = ["tool", "run"] if name == "uvx" else []
            folders.append(_folder_with(task, name, [find_uv_bin(), *mode]))
    return {**variables, "PATH": os.pathsep.join(folders)}


def _folder_with(task: Task, name: str, command: list[str | Path]) -> str:
    folder = tempfile.mkdtemp(prefix="image-", dir=task.scratch)
    write_script(Path(folder, name), command)
    return folder
