"""Install nox in a private environment, and hand it the arguments. Needs only Python 3.11."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS = ["nox>=2025.5", "uv>=0.13"]


def prepare(folder: Path) -> Path:
    """Return the environment's Python. The stamp is written last, so a broken one is made anew."""
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    stamp = folder / "bootstrap.txt"
    wanted = ascii([sys.version, sys.base_prefix, str(folder), REQUIREMENTS])
    if not (python.exists() and stamp.exists() and stamp.read_text() == wanted):
        print(f"Installing nox in {folder}", file=sys.stderr, flush=True)
        venv.create(folder, clear=True, with_pip=True, symlinks=os.name != "nt")
        install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([str(python), *install, *REQUIREMENTS], check=True)
        stamp.write_text(wanted)
    return python


def main() -> int:
    """Return nox's exit code."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"wheelbench needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    try:
        python = prepare(ROOT / ".nox" / "bootstrap")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"nox could not be installed: {error}")
    nox = ["-m", "nox", "--noxfile", str(ROOT / "noxfile.py"), "--download-python", "never"]
    with subprocess.Popen([str(python), *nox, *sys.argv[1:]]) as child:
        while True:
            try:
                return child.wait()
            except KeyboardInterrupt:
                continue  # nox got the same Ctrl-C, and is ending its own children.


if __name__ == "__main__":
    sys.exit(main())
