"""Call uv, which goes on from its cache when the index cannot be reached."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from uv import find_uv_bin

from wheelbench.process import CommandError, Task, inherited_variables

_NETWORK_FAILURES = ("Failed to fetch", "Failed to download", "error sending request")


def call_uv(
    task: Task,
    what: str,
    arguments: Sequence[str | os.PathLike[str]],
    *,
    cwd: Path | None = None,
    variables: Mapping[str, str] | None = None,
) -> str:
    """Run uv and return its standard output."""
    command = [*_uv(task), "--no-python-downloads", *arguments]
    variables = {"UV_HTTP_RETRIES": "1", **(variables or inherited_variables())}
    try:
        return task.capture(what, command, cwd=cwd, variables=variables)
    except CommandError as error:
        if not any(failure in error.output for failure in _NETWORK_FAILURES):
            raise
    task.write("The index cannot be reached, so uv tries again from its cache.")
    return task.capture(what, command, cwd=cwd, variables={**variables, "UV_OFFLINE": "1"})


def install_python(task: Task, key: str, folder: Path) -> None:
    """Download one of uv's Pythons into a folder, where no other use of uv finds it."""
    options = ["--no-bin", "--no-registry", f"--install-dir={folder}"]
    task.run(f"downloading {key}", [*_uv(task), "python", "install", *options, key])


def root_cause(error: CommandError) -> str:
    """Return the last of the causes that uv printed."""
    causes = re.findall(r"^ *(?:error|cause|Caused by): (.*)", error.output, re.MULTILINE)
    return str(causes[-1] if causes else error).rstrip(".")


def _uv(task: Task) -> list[str]:
    # --project keeps the [tool.uv] table of the folder out: it describes a development setup.
    return [find_uv_bin(), "--project", str(task.scratch)]
