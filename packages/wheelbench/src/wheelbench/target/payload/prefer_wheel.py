"""Copied into a test environment: import the wheel's packages from it, whatever is on sys.path.

pytest puts the folder above `tests/__init__.py`, and any `pythonpath`, in front of
site-packages. That would test the source tree in place of the wheel. This file runs on every
Python that a target may have, and imports nothing that is not loaded anyway.
"""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec, PathFinder


class WheelFinder:
    """Finds the given top-level names in one folder."""

    def __init__(self, folder: str, names: list[str]) -> None:
        self.folder = folder
        self.names = names

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        """Leave namespace packages, which have no single home, to the usual search."""
        spec = PathFinder.find_spec(name, [self.folder]) if name in self.names else None
        return spec if spec and spec.origin else None


def install(names: list[str]) -> None:
    """Take effect for this process."""
    folder = __file__[: -len(__name__ + ".py") - 1]
    sys.meta_path.insert(0, WheelFinder(folder, names))
