"""Find a target's Python on this machine."""

import contextlib
import re
import sys
from pathlib import Path
from typing import Any

from wheelbench.errors import UnavailableError
from wheelbench.process import CommandError, Task
from wheelbench.storage import write_text
from wheelbench.target.conda import conda_interpreter, conda_python, require_conda_python
from wheelbench.target.identifier import Target, host_target
from wheelbench.target.uv import call_uv

_IMPLEMENTATIONS = {"cp": "cpython", "pp": "pypy", "gp": "graalpy"}
_CLEANED = "# wheelbench took this prefix out of the compiler's flags.\n"
_FLAGS = ("CC", "CXX", "CFLAGS", "CPPFLAGS", "LDFLAGS", "LDSHARED", "LDCXXSHARED", "BLDSHARED")


def native_python(task: Task, target: Target) -> Path:
    """Return an interpreter of the target's Python version that runs on this machine.

    One that is installed comes first. Otherwise conda-forge's is set up, once.
    """
    try:
        return installed_python(task, target)
    except UnavailableError as lack:
        native = target.on_host()
        try:
            require_conda_python(native)
            _forget_prefix(conda_python(task, native))
        except UnavailableError as error:
            raise UnavailableError(f"{lack.cause}, and {error}", lack.install) from error
    return conda_interpreter(task, native)


def require_native_python(task: Task, target: Target) -> None:
    """Raise unless `native_python` has somewhere to get its interpreter. Download nothing."""
    with contextlib.suppress(UnavailableError):
        require_conda_python(target.on_host())
        return
    installed_python(task, target)


def installed_python(task: Task, target: Target, platform: str = "") -> Path:
    """Return this machine's own interpreter of the target's version. `platform` is as in uv."""
    if target.python == host_target().python and not platform:
        return Path(sys.executable)
    version = f"{_IMPLEMENTATIONS[target.implementation]}-{target.version}{target.abi_flags}"
    request = version + platform
    # From 3.14 on, uv would take a free-threaded Python for the usual one.
    exact = f"{version}+gil{platform}" if target.minor >= 14 and not target.abi_flags else request
    try:
        found = call_uv(task, "finding Python", ["python", "find", "--system", exact])
    except CommandError as error:
        raise UnavailableError(
            f"{request} is not installed", f"uv python install {request}"
        ) from error
    return Path(found.strip())


def _forget_prefix(prefix: Path) -> None:
    """setuptools builds with Python's own flags, and conda-forge's tie a wheel to its prefix."""
    option = "-B |-isystem |-I|-L|-Wl,-rpath,|-Wl,-rpath-link,"
    flag = re.compile(rf"(?<!\S)(?:{option}){re.escape(str(prefix))}\S*")
    for path in prefix.glob("lib/python3*/_sysconfigdata_*_*.py"):
        if not path.read_text(encoding="utf-8").startswith(_CLEANED):
            # runpy would change sys.modules and sys.argv under the other jobs.
            scope: dict[str, Any] = {}
            exec(path.read_bytes(), scope)
            values = scope["build_time_vars"]
            for name in values.keys() & _FLAGS:
                values[name] = " ".join(flag.sub("", values[name]).split())
            write_text(path, f"{_CLEANED}build_time_vars = {values!r}\n")
