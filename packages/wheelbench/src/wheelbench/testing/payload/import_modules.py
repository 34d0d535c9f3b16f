"""Run in a test environment: import a distribution's extensions, or else its top-level names."""

from __future__ import annotations

import importlib
import mmap
import sys
from importlib import metadata
from pathlib import Path


def extension_modules(distribution: str) -> list[str]:
    """Return the distribution's binaries that Python can import, unlike plain libraries."""
    modules = []
    for file in metadata.files(distribution) or []:
        parts = [*file.parts[:-1], file.name.split(".")[0]]
        if file.suffix in (".so", ".pyd") and all(part.isidentifier() for part in parts):
            if parts[-1] == "__init__":
                parts.pop()
            if is_extension(Path(str(file.locate())), parts[-1]):
                modules.append(".".join(parts))
    return modules


def is_extension(path: Path, name: str) -> bool:
    """A file with an ABI in its suffix claims to be one. Any other has to have an init symbol."""
    if len(path.suffixes) > 1 and path.suffixes[-2].startswith((".abi3", ".cp", ".pypy")):
        return True
    if not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return any(data.find(f"{hook}_{name}".encode()) >= 0 for hook in ("PyInit", "PyModExport"))


def main(distribution: str, *top_level: str) -> None:
    """Import each module, and end with a line that says how many there were."""
    extensions = extension_modules(distribution)
    modules = extensions or list(top_level)
    for module in modules:
        print(f"import {module}", flush=True)
        importlib.import_module(module)
    kind = "extension" if extensions else "top-level module"
    # A module may have left a line unfinished.
    print(f"\nimported {len(modules)} {kind}{'' if len(modules) == 1 else 's'}")


if __name__ == "__main__":
    main(*sys.argv[1:])
