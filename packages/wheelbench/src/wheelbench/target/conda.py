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

ZIG_EXTRA = "pip install '.[zig]'"
_COMPLETE = "wheelbench-complete"


def require_zig_extra(module: str, purpose: str) -> None:
    """Raise with the command that installs the `zig` extra, if one of its modules is missing."""
    if find_spec(module) is None:
        raise MissingToolError(
            f"{purpose} needs the zig extra, from a clone of wheelbench", ZIG_EXTRA
        )


def require_conda_python(target: Target) -> None:
    """Raise UnavailableError unless conda-forge's Python for a target is set up, or can be."""
    prefix = _prefix(*_python_specs(target))
    if find_spec("rattler") is None and not (prefix / _COMPLETE).exists():
        cause = f"a Python for {target} needs the zig extra, from a clone of wheelbench"
        raise UnavailableError(cause, ZIG_EXTRA)


def conda_python(task: Task, target: Target) -> Path:
    """Return the prefix of conda-forge's CPython for a target."""
    return conda_prefix(task, *_python_specs(target))


def conda_interpreter(task: Task, target: Target) -> Path:
    """Return the program of conda-forge's CPython for a target."""
    program = target.facts.os.python_program.format(version=target.version)
    return conda_python(task, target) / program


def unpacked_python(task: Task, target: Target) -> Path:
    """Return the headers and import libraries of a Python that this machine cannot install."""
    subdir, specs = _python_specs(target)
    folder = tools_folder() / "zig" / f"python-{target.version}{target.abi_flags}-{subdir}"
    wanted = [specs[0], target.python]
    return task.make_once(folder, lambda part: _rattler(task, "unpack", part, subdir, wanted))


def conda_prefix(task: Task, subdir: str, specs: Sequence[str]) -> Path:
    """Return a prefix that holds these packages, built for the platform `subdir`."""
    prefix = _prefix(subdir, specs)
    if (prefix / _COMPLETE).exists():
        return prefix
    prefix.parent.mkdir(parents=True, exist_ok=True)
    # A prefix has its own path written into its files, so it cannot be made elsewhere and moved.
    with task.holding(prefix.parent / f"{prefix.name}.lock"):
        if not (prefix / _COMPLETE).exists():
            shutil.rmtree(prefix, ignore_errors=True)
            _rattler(task, "install", prefix, subdir, specs)
            (prefix / _COMPLETE).touch()
    return prefix


def _python_specs(target: Target) -> tuple[str, list[str]]:
    if not target.facts.conda or target.implementation != "cp":
        raise UnavailableError(
            f"conda-forge has no Python for {target}. Name one in [tool.wheelbench.pythons]."
        )
    abi = f"python_abi {target.version}.* *_{target.python}"
    return target.facts.conda, [f"python {target.version}.*", abi]


def _prefix(subdir: str, specs: Sequence[str]) -> Path:
    words = re.findall(r"[a-z\d]+(?:\.\d+)*", " ".join([subdir, *specs]))
    return tools_folder() / "conda" / "-".join(words)


def _rattler(task: Task, action: str, folder: Path, subdir: str, specs: Sequence[str]) -> None:
    wanted = f"{specs[0]} for {subdir}"
    require_zig_extra("rattler", f"Setting up {wanted}")
    script, downloads = payload("target", "conda_install.py"), tools_folder() / "conda-downloads"
    command: list[str | Path] = [sys.executable, "-P", script, action, folder, downloads, subdir]
    try:
        task.run(f"{action}ing {wanted}", [*command, *specs])
    except CommandError as error:
        cause = error.output.strip().rpartition("\n")[2]
        raise UnavailableError(f"conda-forge gave no {wanted}: {cause}") from error
