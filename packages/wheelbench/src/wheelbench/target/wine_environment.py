"""A virtual environment of a Windows Python that runs under wine."""

import io
import os
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from wheelbench.errors import UnavailableError
from wheelbench.process import CommandError, fill, inherited_variables
from wheelbench.target.environment import CONSTRAINT_VARIABLES, Argument
from wheelbench.target.foreign import ForeignEnvironment
from wheelbench.target.identifier import Target
from wheelbench.target.wine import Wine, require_wine, windows_path

# shutil.copy2 calls this where Python has it, and wine 8 ends a process that does.
_NO_COPYFILE2 = "import _winapi; vars(_winapi).pop('CopyFile2', None)\n"
_QUOTED = re.compile(r'"[^"\n]*"|\^.')
_CHAIN = re.compile(r"&&|\|\|")
_NESTING = re.compile(r"\((?:[^()]|\([^()]*\))*\)|(?:^|[&|])\s*(?:if|for)\s.*", re.IGNORECASE)
_BATCH_FILE = re.compile(r'[^\s"&|]+\.(?:bat|cmd)\b', re.IGNORECASE)


class WineEnvironment(ForeignEnvironment):
    """Commands go through cmd.exe, and an argument that is a `Path` becomes a Windows path."""

    @property
    def site_packages(self) -> Path:
        """The folder that wheels are installed into."""
        return self.folder / "Lib" / "site-packages"

    def run_python(self, what: str, arguments: Sequence[Argument], cwd: Path | None = None) -> str:
        """Run the environment's Python, and return the end of its output."""
        command = [_on_windows(each) for each in (self.python, *arguments)]
        return self._wine.run(what, self._base, command, cwd, self._added)

    def run_command(
        self, what: str, command: str, placeholders: Mapping[str, Argument], cwd: Path
    ) -> str:
        """Run one of the project's own commands, and return the end of its output."""
        if _chains_unseen(command, placeholders, cwd):
            raise UnavailableError(
                f"{what} has && or || within parentheses, `if`, `for` or a batch file, "
                "where wine's cmd.exe would pass over a failure"
            )
        places = {name: _on_windows(value) for name, value in placeholders.items()}
        line = fill(command, places, windows=True)
        return self._wine.run(what, self._base, line, cwd, self._added)

    def spelling_of(self, path: Path) -> str:
        """Return the path on wine's drive."""
        return windows_path(path)

    def attach(self, command: Sequence[str], cwd: Path) -> int:
        """Run a program, or else cmd.exe, on the user's own streams. Return its status."""
        added = self._added | {"PROMPT": f"({self.target}) $G "}
        return self._wine.attach(self._base, command, cwd, added)

    @staticmethod
    def _emulator(target: Target) -> str:
        require_wine(target)
        return "wine"

    def _create(self, base: Path) -> None:
        self.uv_options = [f"--python-platform={self.target.facts.uv_name()}"]
        self.python = self.folder / "Scripts" / "python.exe"
        self._base = base
        self._added = self._windows_variables()
        # What uv starts runs on this machine, and a project's PATH is meant for Windows.
        self.variables["PATH"] = os.environ.get("PATH", "")
        self._wine = Wine(self.task)
        # From Python 3.13 on, venv calls shutil.copy2.
        code = f"{_NO_COPYFILE2}import runpy; runpy.run_module('venv', run_name='__main__')"
        command = [windows_path(base), "-I", "-c", code, "--without-pip", windows_path(self.folder)]
        try:
            self._wine.run("creating an environment", base, command, None, {})
        except CommandError as error:
            cause = error.output.strip().rpartition("\n")[2] or error
            raise UnavailableError(f"{base} does not run under this wine: {cause}") from error
        # uv installs into the layout of Linux.
        (self.folder / "bin").symlink_to("Scripts")
        (self.folder / "lib").symlink_to("Lib")
        versioned = self.folder / "Lib" / f"python{self.target.version}{self.target.abi_flags}"
        versioned.mkdir()
        self.site_packages.symlink_to(self.site_packages.rename(versioned / "site-packages"))
        (self.site_packages / "_wheelbench_wine.pth").write_text(_NO_COPYFILE2, encoding="ascii")

    def _windows_variables(self) -> dict[str, str]:
        """Return what a command gets beside wine's own variables, which include this machine's."""
        inherited, variables = inherited_variables(), self.variables
        added = {name: value for name, value in variables.items() if inherited.get(name) != value}
        path = added.get("PATH", "%PATH%").replace(inherited.get("PATH") or "%PATH%", "%PATH%")
        # conda-forge keeps the libraries of ssl, sqlite3 and ctypes in Library/bin.
        folders = [self.python.parent, self._base.parent / "Library" / "bin"]
        added["PATH"] = ";".join([*map(windows_path, folders), path])
        added["VIRTUAL_ENV"] = windows_path(self.folder)
        listed = self.siblings.write_constraints(self.task.scratch).read_text(encoding="utf-8")
        constraints = self.task.scratch / "siblings-on-windows.txt"
        constraints.write_text(_on_drive(listed), encoding="utf-8")
        for name in CONSTRAINT_VARIABLES:
            added[name] = f"{variables.get(name, '')} {_on_drive(constraints.as_uri())}".strip()
        return added

    def _redirect(self, script: Path, code: bytes) -> None:
        pip = next(self._base.parent.glob("Lib/ensurepip/_bundled/pip-*.whl"), None)
        if pip is None:
            raise UnavailableError(f"{self._base} has no ensurepip, which console scripts need")
        with zipfile.ZipFile(pip) as archive:
            stub = archive.read(f"pip/_vendor/distlib/{self.target.facts.wine_launcher}")
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr("__main__.py", code)
        shebang = f'#!"{windows_path(self.python)}"\n'.encode()
        script.with_name(f"{script.name}.exe").write_bytes(stub + shebang + packed.getvalue())
        if not script.suffix:
            script.unlink()


def _chains_unseen(command: str, placeholders: Mapping[str, Argument], cwd: Path) -> bool:
    """Whether the command has an && or || that start_on_windows.py cannot evaluate for wine."""
    parts = [part.lstrip("&|") for part in _NESTING.findall(_QUOTED.sub("", command))]
    for name in _BATCH_FILE.findall(command):
        for key, place in placeholders.items():
            name = name.replace(f"{{{key}}}", os.fspath(place))
        if (file := cwd / name.replace("\\", "/")).is_file():
            parts.append(_QUOTED.sub("", file.read_text(encoding="utf-8", errors="replace")))
    return any(map(_CHAIN.search, parts))


def _on_windows(argument: Argument) -> str:
    return argument if isinstance(argument, str) else windows_path(argument)


def _on_drive(text: str) -> str:
    return text.replace("file:///", "file:///Z:/")
