"""Programs and Pythons of any platform from conda-forge, installed on first use and cached."""

import re
import shutil
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from wheelbench.errors import MissingToolError, UnavailableError
from wheelbench.process import CommandError, Task
from wheelbench.storage import payload, tools_folder
from wheelbench.target.identifier import Target
from wheelbench.target.missing import ZIG_EXTRA, LackError

# conda-forge has no musl build.
SUBDIRS = {
    "manylinux_x86_64": "linux-64",
    "manylinux_aarch64": "linux-aarch64",
    "macosx_x86_64": "osx-64",
    "macosx_arm64": "osx-arm64",
    "win_amd64": "win-64",
    "win_arm64": "win-arm64",
}
_COMPLETE = "wheelbench-complete"


def require_zig_extra(module: str, purpose: str) -> None:
    """Raise with the command that installs the `zig` extra, if one of its modules is missing."""
    if find_spec(module) is None:
        raise MissingToolError(
            f"{purpose} needs wheelbench's zig extra. "
            f"Install it with `{ZIG_EXTRA}` in a clone of wheelbench."
        )


def require_conda_python(target: Target) -> None:
    """Raise LackError unless conda-forge's Python for a target is set up, or can be."""
    if find_spec("rattler") is None and not has_conda_python(target):
        cause = f"a Python for {target} needs the zig extra, from a clone of wheelbench"
        raise LackError(cause, ZIG_EXTRA)
    _python_specs(target)


def has_conda_python(target: Target) -> bool:
    """Whether conda-forge's Python for a target needs no download."""
    return (_prefix(*_python_specs(target)) / _COMPLETE).exists()


def conda_python(task: Task, target: Target) -> Path:
    """Return the prefix of conda-forge's CPython for a target."""
    return conda_prefix(task, *_python_specs(target))


def conda_interpreter(task: Task, target: Target) -> Path:
    """Return the program of conda-forge's CPython for a target."""
    program = "python.exe" if target.system == "windows" else f"bin/python{target.version}"
    return conda_python(task, target) / program


def conda_prefix(task: Task, subdir: str, specs: Sequence[str]) -> Path:
    """Return a prefix that holds these packages, built for the platform `subdir`."""
    prefix = _prefix(subdir, specs)
    if (prefix / _COMPLETE).exists():
        return prefix
    require_zig_extra("rattler", f"Setting up {specs[0]} for {subdir}")
    prefix.parent.mkdir(parents=True, exist_ok=True)
    # A prefix has its own path written into its files, so it cannot be made elsewhere and moved.
    with task.holding(prefix.parent / f"{prefix.name}.lock"):
        if not (prefix / _COMPLETE).exists():
            shutil.rmtree(prefix, ignore_errors=True)
            _install(task, prefix, subdir, specs)
            (prefix / _COMPLETE).touch()
    return prefix


def _python_specs(target: Target) -> tuple[str, list[str]]:
    if target.platform not in SUBDIRS or target.implementation != "cp":
        raise LackError(
            f"conda-forge has no Python for {target}. Name one in [tool.wheelbench.pythons]."
        )
    abi = f"python_abi {target.version}.* *_{target.python}"
    return SUBDIRS[target.platform], [f"python {target.version}.*", abi]


def _prefix(subdir: str, specs: Sequence[str]) -> Path:
    words = re.findall(r"[a-z\d]+(?:\.\d+)*", " ".join([subdir, *specs]))
    return tools_folder() / "conda" / "-".join(words)


def _install(task: Task, prefix: Path, subdir: str, specs: Sequence[str]) -> None:
    script = payload("target", "conda_install.py")
    downloads = tools_folder() / "conda-downloads"
    try:
        task.run(
            f"installing {specs[0]} for {subdir}",
            [sys.executable, "-P", script, prefix, downloads, subdir, *specs],
        )
    except CommandError as error:
        cause = error.output.strip().rpartition("\n")[2]
        raise UnavailableError(f"conda-forge gave no {specs[0]} for {subdir}: {cause}") from error
