"""One job's own wine: a prefix and a server that no other job shares."""

import contextlib
import json
import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath

from wheelbench.errors import UnavailableError
from wheelbench.platforms.host import system_install
from wheelbench.process import CommandError, Task, inherited_variables, query
from wheelbench.process.attached import run_attached
from wheelbench.storage import payload, tools_folder
from wheelbench.target.forwarding_dll import forwarding_dll
from wheelbench.target.identifier import Target

_PAYLOAD = payload("target")
_OVERRIDES = (
    "mscoree=;mshtml=",  # wine would offer to download .NET and a browser engine
    "winemenubuilder.exe=d",  # it would write into the user's desktop menus
    "winedbg.exe=d",  # a crash would wait for a debugger
    "ucrtbase=n,b",  # wine's C runtime lacks functions that extensions call
    "_wmi.pyd=d",  # Python's platform module hangs or crashes in wine's WMI
    # A free-threaded Python has its tag in that name, and wine takes no pattern.
    *(f"_wmi.cp3{minor}t-win_amd64.pyd=d" for minor in range(13, 25)),
)

# Python 3.13 and later have run on no older wine.
_NEW_PYTHON, _OLDEST_WINE = 13, 8


def needed_wine(target: Target) -> str:
    """Name the wine that the target's Python needs, or return "" if any is given a try."""
    return f"wine {_OLDEST_WINE} or later" if target.minor >= _NEW_PYTHON else ""


def require_wine(target: Target) -> None:
    """Raise UnavailableError unless a wine is installed that is new enough for the target."""
    if not (needed := needed_wine(target)):
        find_wine()
        return
    need = f"Python {target.version} needs {needed}"
    try:
        version = re.search(r"wine-((\d+)[\d.]*)", _version(find_wine()[0]))
    except UnavailableError as error:
        raise UnavailableError(f"{error.cause}, and {need}", error.install) from error
    if version and int(version[2]) < _OLDEST_WINE:
        raise UnavailableError(f"{need}, and this machine has wine {version[1]}")


def find_wine() -> tuple[Path, Path]:
    """Return wine's loader and its server."""
    loader, server = shutil.which("wine") or shutil.which("wine64"), shutil.which("wineserver")
    if not (loader and server):
        raise UnavailableError("wine is not installed", system_install("wine"))
    return Path(loader).absolute(), Path(server).absolute()


def windows_path(path: os.PathLike[str]) -> str:
    """Return the name that programs under wine have for a file of this machine."""
    return str(PureWindowsPath("Z:", Path(path).absolute()))


class Wine:
    """Runs Windows programs. All end with the task, whatever they did to outlive their parents."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._loader, self._server = find_wine()
        self._prefix = task.scratch / "wine"
        _clone(self._template(), self._prefix)
        task.defer(lambda: self._stop(self._prefix))

    def run(
        self,
        what: str,
        python: Path,
        command: Sequence[str] | str,
        cwd: Path | None,
        variables: Mapping[str, str],
    ) -> str:
        """Have a Windows Python start a program, or a line for cmd.exe, with these variables added.

        wine's own command line cannot carry quotes to cmd.exe, nor a PATH to any program.
        """
        self._task.write(f"under wine: {command if isinstance(command, str) else list(command)}")
        starter = self._starter(python, command, variables)
        return self._task.run(what, starter, cwd=cwd, variables=_variables(self._prefix))

    def attach(
        self, python: Path, command: Sequence[str], cwd: Path, variables: Mapping[str, str]
    ) -> int:
        """Like `run`, on the user's own streams. With no command, it starts a shell."""
        starter = self._starter(python, command, variables)
        return run_attached(starter, cwd, _variables(self._prefix))

    def _starter(
        self, python: Path, command: Sequence[str] | str, variables: Mapping[str, str]
    ) -> list[str | Path]:
        order = self._task.scratch / "wine-command.json"
        order.write_text(json.dumps({"command": command, "variables": variables}), "ascii")
        start = [str(python), "-I", "-S", windows_path(_PAYLOAD / "start_on_windows.py")]
        relay = [sys.executable, "-I", "-S", str(_PAYLOAD / "relay_wine.py")]
        return [*relay, self._server, self._loader, *start, windows_path(order)]

    def _stop(self, prefix: Path) -> None:
        """End a prefix's server, and with it every process that it knows."""
        # A task starts nothing more after Ctrl-C or its time limit, which is when this matters.
        for option in ("--kill", "--wait"):
            query(["/usr/bin/env", "-u", "TMPDIR", f"WINEPREFIX={prefix}", self._server, option])
        # Debian's wine leaves a folder in /tmp for each prefix, and its name in this file.
        with contextlib.suppress(FileNotFoundError):
            name = Path((prefix / "wineserver").read_text(encoding="utf-8")).name
            if name.startswith("wine-"):
                shutil.rmtree(Path("/tmp", name), ignore_errors=True)

    def _template(self) -> Path:
        """Return the prefix that jobs copy. Each version of wine sets one up, once."""
        version = re.findall(r"[\w.]+", _version(self._loader))
        return self._task.make_once(tools_folder() / "wine" / "-".join(version), self._boot)

    def _boot(self, prefix: Path) -> None:
        variables = {**_variables(prefix), "WINEARCH": "win64"}
        try:
            self._task.run("setting up wine", [self._loader, "wineboot", "-i"], variables=variables)
            # The server writes the registry as it exits.
            self._task.run("setting up wine", [self._server, "--wait"], variables=variables)
        except CommandError as error:
            cause = error.output.strip().rpartition("\n")[2]
            raise UnavailableError(f"wine does not start on this machine: {cause}") from error
        finally:
            self._stop(prefix)
        _add_random_numbers(prefix)


def _variables(prefix: Path) -> dict[str, str]:
    variables = inherited_variables()
    # Debian's wine 10 crashes at its start if this is set.
    variables.pop("TMPDIR", None)
    return variables | {
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": ";".join(_OVERRIDES),
        # wine reads file names in the locale's encoding. With no display it opens no window.
        "LC_ALL": "C.UTF-8",
        "DISPLAY": "",
        "WAYLAND_DISPLAY": "",
    }


def _version(loader: Path) -> str:
    return query([loader, "--version"]) or "wine"


def _add_random_numbers(prefix: Path) -> None:
    """Whatever Rust's standard library is linked into needs this library, which wine 8 lacks."""
    path = prefix / "drive_c" / "windows" / "system32" / "bcryptprimitives.dll"
    if not path.exists():
        path.write_bytes(forwarding_dll(path.name, "ProcessPrng", "advapi32.SystemFunction036"))


def _clone(template: Path, prefix: Path) -> None:
    """Make a prefix with a registry and a drive C: of its own, around the shared system files."""
    (prefix / "dosdevices").mkdir(parents=True)
    (prefix / "dosdevices" / "c:").symlink_to("../drive_c")
    (prefix / "dosdevices" / "z:").symlink_to("/")
    for path in (*template.glob("*.reg"), template / ".update-timestamp"):
        shutil.copy2(path, prefix)
    for folder in (template / "drive_c").glob("users/**/"):
        (prefix / folder.relative_to(template)).mkdir(parents=True, exist_ok=True)
    (prefix / "drive_c" / "windows").symlink_to(template / "drive_c" / "windows")
