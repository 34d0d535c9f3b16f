"""Quick commands that belong to no step, and so have no log."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from wheelbench.errors import MissingToolError, UsageError


def query(command: Sequence[str | os.PathLike[str]], cwd: Path | None = None) -> str | None:
    """Return the output of a quick command, or None if it is not installed or fails."""
    try:
        done = subprocess.run(
            command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode("utf-8", "surrogateescape")


def git(
    folder: Path,
    *arguments: str | os.PathLike[str],
    feed: str = "",
    variables: Mapping[str, str] | None = None,
) -> str:
    """Return git's output without its last line end. Raise UsageError with git's complaint."""
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            input=feed.encode(),
            capture_output=True,
            env={**os.environ, **(variables or {})},
            check=False,
        )
    except FileNotFoundError as error:
        raise MissingToolError("This needs git, which was not found.") from error
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip()
        raise UsageError(f"{folder}: git {os.fspath(arguments[0])}: {complaint}")
    return done.stdout.decode("utf-8", "surrogateescape").removesuffix("\n")
