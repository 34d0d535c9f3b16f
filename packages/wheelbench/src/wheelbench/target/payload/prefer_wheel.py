"""Copied into a test environment: keep the source tree from standing in for the wheel.

pytest puts the folder above `tests/__init__.py`, and any `pythonpath`, in front of
site-packages. That would test the source tree in place of the wheel, and supply whatever the wheel
left out. This file runs on every Python that a target may have, and is loaded by every process.
"""

from __future__ import annotations

import opcode
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder


class WheelFinder:
    """Finds the wheel's top-level names in one folder, and its own imports in the environment."""

    def __init__(self, folder: str, names: list[str]) -> None:
        self.folder = folder
        self.names = names
        self.own_files = tuple(f"{folder}{os.sep}{name}{end}" for name in names for end in "./\\")
        # Neither the current folder nor pytest's additions are here yet.
        self.environment = [*sys.path, folder]

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        """Return None to leave a name to the usual search."""
        if name in self.names:
            spec = PathFinder.find_spec(name, [self.folder])
            if spec and spec.submodule_search_locations is not None:
                # A namespace package would look through sys.path again.
                spec.submodule_search_locations = list(spec.submodule_search_locations)
            return spec
        if path is None and self.is_asked_by_wheel() and self.is_only_outside(name):
            message = f"No module named {name!r}: it is in the source tree, but not in the wheel"
            raise ModuleNotFoundError(message, name=name)
        return None

    def is_asked_by_wheel(self) -> bool:
        """Only an import statement counts: a wheel may well load its user's modules by name."""
        frame = sys._getframe(2)
        while frame.f_back and frame.f_code.co_filename.startswith("<frozen importlib"):
            frame = frame.f_back
        code = frame.f_code
        is_own = code.co_filename.startswith(self.own_files)
        return is_own and code.co_code[frame.f_lasti] == opcode.opmap["IMPORT_NAME"]

    def is_only_outside(self, name: str) -> bool:
        """Whether the module is found, but not in the environment."""
        if name in sys.builtin_module_names or PathFinder.find_spec(name, self.environment):
            return False
        outside = [entry for entry in sys.path if not str(entry).startswith(self.folder)]
        spec = PathFinder.find_spec(name, outside)
        # A plain folder is taken for a namespace package, and a later finder may know better.
        return bool(spec and spec.origin)


def install(names: list[str]) -> None:
    """Take effect for this process."""
    folder = __file__[: -len(__name__ + ".py") - 1]
    sys.meta_path.insert(0, WheelFinder(folder, names))
