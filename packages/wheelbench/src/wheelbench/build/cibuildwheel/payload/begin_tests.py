"""Run in cibuildwheel's test environment, before the tests: import the wheel, and guard it."""

from __future__ import annotations

import subprocess
import sys
import sysconfig
import tempfile
import venv
from importlib.util import find_spec
from pathlib import Path

# The guard names the folder where the tests start in this way, since only cibuildwheel knows it.
START = "<start>"


def install(uv: str, python: Path, *arguments: str) -> bool:
    """Install with whichever tool set this environment up, and return whether that worked."""
    command = [uv, "pip", "install", "--python", str(python)]
    if find_spec("pip"):
        command = [sys.executable, "-m", "pip", "--python", str(python), "install", "--no-compile"]
    return subprocess.call([*command, *arguments]) == 0


def import_alone(uv: str, requirement: str, script: str) -> None:
    """Run the script in an environment that has only the wheel and what it declares."""
    with tempfile.TemporaryDirectory() as folder:
        windows = sys.platform == "win32"
        venv.create(folder, symlinks=not windows)
        python = Path(folder, "Scripts/python.exe" if windows else "bin/python")
        if install(uv, python, requirement):
            subprocess.check_call([python, "-I", script])
        else:
            subprocess.check_call([sys.executable, "-I", script, "--not-alone", requirement])


def main(uv: str, wheel: str, guard: str, script: str, *extras: str) -> None:
    """End with the line that says that the tests are reached."""
    site = Path(sysconfig.get_path("platlib"))
    # pip keeps a `-e .` of before-test or test-requires, if it has the wheel's version.
    origins = (file.read_bytes() for file in site.glob("*.dist-info/direct_url.json"))
    name = Path(wheel).name.replace("+", "%2B").encode()
    is_replaced = not any(name in origin.replace(b"+", b"%2B") for origin in origins)
    if is_replaced and not install(
        uv, Path(sys.executable), "--force-reinstall", "--no-deps", wheel
    ):
        sys.exit(f"{wheel} could not be installed in the place of its source")
    import_alone(uv, f"{wheel}[{','.join(extras)}]" if extras else wheel, script)
    # With a double quote in it, a text is written between single ones, as the guard's paths are.
    start = ascii(Path.cwd().as_posix() + '"')[1:-2]
    code = Path(guard).read_text(encoding="utf-8").replace(START, start)
    (site / Path(guard).name).write_text(code, encoding="utf-8")
    (site / f"{Path(guard).stem}.pth").write_text(f"import {Path(guard).stem}\n", encoding="ascii")
    print("wheelbench: the tests begin", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
