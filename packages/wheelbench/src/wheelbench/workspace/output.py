"""Folders that the harness writes to, marked so that none passes for source."""

from pathlib import Path

from wheelbench.errors import UsageError
from wheelbench.storage import write_text
from wheelbench.workspace.sources import OUTPUT_MARKER, is_project


def mark_as_output(folder: Path) -> None:
    """Keep a folder out of sdists and cache keys."""
    write_text(folder / OUTPUT_MARKER, "This is wheelbench's output, and no source.\n")


def prepare_output(out: Path) -> None:
    """Create the output folder, and hide it from git and from builds.

    Of a folder that already holds the user's files, only our subfolders are hidden.
    """
    try:
        out.mkdir(parents=True, exist_ok=True)
        if is_project(out):
            raise UsageError(f"{out} is a project's own folder. Give --out another one.")
        ours = out.name == ".wheelbench" or (out / OUTPUT_MARKER).exists() or not any(out.iterdir())
        for folder in [out] if ours else [out / name for name in ("logs", "sdists", "wheels")]:
            mark_as_output(folder)
        if ours and not (out / ".gitignore").exists():
            write_text(out / ".gitignore", "*\n")
    except OSError as error:
        raise UsageError(f"{out} cannot be the output folder: {error.strerror}.") from error
