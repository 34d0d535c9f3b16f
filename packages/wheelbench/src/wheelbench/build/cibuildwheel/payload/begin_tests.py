"""Run in cibuildwheel's test environment: make the given top-level names come from the wheel."""

from __future__ import annotations

import sys
import sysconfig
from pathlib import Path

MODULE = "_wheelbench_prefer_wheel"


def main(*names: str) -> None:
    """Install the finder that lies beside this file, and say that the tests are reached."""
    folder = Path(sysconfig.get_path("platlib"))
    (folder / f"{MODULE}.py").write_bytes(Path(__file__).with_name("prefer_wheel.py").read_bytes())
    start = f"import {MODULE}; {MODULE}.install({list(names)!a})\n"
    (folder / f"{MODULE}.pth").write_text(start, encoding="ascii")
    print("wheelbench: the tests begin", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
