"""Run in cibuildwheel's build environment: make an sdist that lacks the stand-in package."""

import shutil
import subprocess
import sys
import tempfile


def main(stand_in: str, saved: str, package: str, *options: str) -> int:
    """Return the status of `build`."""
    with tempfile.TemporaryDirectory() as folder:
        away = shutil.move(stand_in, folder)
        command = [sys.executable, "-I", "-m", "build", "--sdist", "--outdir", saved]
        status = subprocess.call([*command, *options, package])
        shutil.move(away, stand_in)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
