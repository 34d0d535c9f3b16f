"""Say what this machine lacks, and which command installs it."""

import shutil

from wheelbench.errors import UnavailableError

ZIG_EXTRA = "pip install '.[zig]'"

_INSTALLERS = {"apt-get": "apt-get install", "dnf": "dnf install", "pacman": "pacman -S"}
_OTHER_NAMES = {
    ("apt-get", "docker"): "docker.io",
    ("dnf", "docker"): "moby-engine",
    ("apt-get", "wine"): "wine wine64",
    ("dnf", "g++"): "gcc-c++",
    ("pacman", "g++"): "gcc",
}


class LackError(UnavailableError):
    """Something is missing. `command` installs it, and is empty where no command can."""

    def __init__(self, cause: str, command: str = "") -> None:
        super().__init__(f"{cause}. Install it with `{command}`." if command else cause)
        self.cause = cause
        self.command = command


def system_install(package: str) -> str:
    """Return the command that installs a package of this Linux distribution."""
    manager = next(filter(shutil.which, _INSTALLERS), "apt-get")
    return f"sudo {_INSTALLERS[manager]} {_OTHER_NAMES.get((manager, package), package)}"
