"""Files from Debian's archive, fetched by apt with a state of its own. Nothing is installed."""

import shutil
import tempfile
from pathlib import Path

from wheelbench.errors import UnavailableError
from wheelbench.process import CommandError, Task

_ARCHIVE = "https://deb.debian.org/debian"
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_HOOKS = ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success")


def has_apt() -> bool:
    """Whether this machine has the programs that a `Release` needs."""
    return all(map(shutil.which, ("apt-get", "dpkg-deb")))


class Release:
    """One release of Debian for one architecture, whichever this machine itself has."""

    def __init__(self, task: Task, suite: str, architecture: str) -> None:
        self._task = task
        self._state = Path(tempfile.mkdtemp(dir=task.scratch))
        (self._state / "lists" / "partial").mkdir(parents=True)
        (self._state / "status").touch()
        # Ubuntu lacks Debian's keys. There, TLS vouches for the files, as it does for PyPI's.
        trust = f"signed-by={_KEYRING}" if _KEYRING.exists() else "trusted=yes"
        source = f"[arch={architecture} {trust}] {_ARCHIVE} {suite} main\n"
        (self._state / "sources.list").write_text(f"deb {source}deb-src {source}", "utf-8")
        settings = {
            "Dir::Etc::SourceList": self._state / "sources.list",
            "Dir::Etc::SourceParts": "-",
            "Dir::State::Lists": self._state / "lists",
            "Dir::State::status": self._state / "status",
            "Dir::Cache": self._state,
            "APT::Architecture": architecture,
            "APT::Update::Error-Mode": "any",
            "Acquire::Languages": "none",
            "Acquire::IndexTargets::deb::DEP-11::DefaultEnabled": "false",
        }
        lines = [f'{name} "{value}";\n' for name, value in settings.items()]
        lines += [f"#clear APT::Update::{hook};\n" for hook in _HOOKS]
        (self._state / "apt.conf").write_text("".join(lines), "utf-8")
        self._apt(f"the index of {suite}", "update")

    def unpack(self, name: str, folder: Path) -> Path:
        """Put a binary package's files into a folder, and return it."""
        [package] = self._apt(name, "download", name).glob("*.deb")
        self._task.run(f"unpacking {name}", ["dpkg-deb", "--extract", package, folder])
        return folder

    def source(self, name: str) -> Path:
        """Return a new folder with a package's upstream source, without Debian's patches."""
        folder = self._apt(f"the source of {name}", "source", "--download-only", name)
        [archive] = (path for path in folder.glob("*.orig.tar.*") if path.suffix != ".asc")
        (folder / name).mkdir()
        command: list[str | Path] = ["tar", "--strip-components=1", "-xf", archive]
        self._task.run(f"unpacking {name}", command, cwd=folder / name)
        return folder / name

    def _apt(self, what: str, *arguments: str) -> Path:
        """Run apt-get in a new folder, and return it."""
        folder = Path(tempfile.mkdtemp(dir=self._state))
        command: list[str | Path] = ["apt-get", "--quiet", "-c", self._state / "apt.conf"]
        try:
            self._task.run(f"downloading {what}", [*command, *arguments], cwd=folder)
        except CommandError as error:
            lines = error.output.strip().splitlines()
            cause = next((line[3:] for line in lines if line.startswith("E: ")), error)
            raise UnavailableError(f"Debian's archive did not give {what}: {cause}") from error
        return folder
