"""Copied into a test environment: keep the source tree from standing in for the wheel.

pytest puts the folder above `tests/__init__.py`, and any `pythonpath`, in front of site-packages.
It also asks PathFinder directly, and loads packages by their files, so an entry in sys.meta_path
would be passed by. This file runs on every Python that a target may have. Every process loads it,
so it imports next to nothing.
"""

# pathlib would take each process several milliseconds to import.
# ruff: noqa: PTH113, PTH118, PTH120, PTH123

from __future__ import annotations

import importlib.machinery
import opcode
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import FrameType
    from typing import Any

SITE = os.path.dirname(__file__)
# Every finder of files makes its specs here, and importlib.util takes the function from here.
EXTERNAL: Any = sys.modules["importlib._bootstrap_external"]
search = importlib.machinery.PathFinder.find_spec
spec_from_file = EXTERNAL.spec_from_file_location


class SourceOnlyError(ModuleNotFoundError):
    """A module that a user of the wheel would not have."""

    def __init__(self, name: str) -> None:
        reason = "it is in the source tree, but not in the wheel"
        super().__init__(f"No module named {name!r}: {reason}", name=name)


class FixedNamespacePath(list):  # type: ignore[type-arg]
    """The folders of a namespace package, which would otherwise look through sys.path again."""

    def __repr__(self) -> str:
        return f"_NamespacePath({list(self)})"  # importlib.resources looks for this word


class Guard:
    """Serves a workspace's modules from the environment, wherever their sources are found.

    `names` are top-level names. `sources` maps the path of each source package to its name, and
    `tests` are the dotted names of tests within those. `infos` are the wheels' dist-info folders.
    """

    def __init__(
        self, names: list[str], sources: dict[str, str], tests: list[str], infos: list[str]
    ) -> None:
        self.names = names
        self.sources = sources
        self.tests = tests
        self.infos = infos
        self.own_files = tuple(f"{SITE}{os.sep}{name}{end}" for name in names for end in "./\\")
        bases = sys.base_prefix, sys.base_exec_prefix
        folders = [os.path.join(base, name) for base in bases for name in ("lib", "lib64", "DLLs")]
        folders += [os.path.dirname(os.__file__), sys.prefix, SITE]
        self.installed = tuple(os.path.normcase(folder + os.sep) for folder in folders)
        self.real_sources: list[tuple[str, str]] | None = None

    def start(self) -> None:
        """Take effect for this process."""
        importlib.machinery.PathFinder.find_spec = self.find_spec  # type: ignore[method-assign]
        for name in "importlib._bootstrap_external", "importlib.util":
            if name in sys.modules:
                vars(sys.modules[name])["spec_from_file_location"] = self.spec_from_file_location

    def find_spec(
        self, fullname: str, path: Sequence[str] | None = None, target: Any = None
    ) -> ModuleSpec | None:
        """Stand in for PathFinder's method."""
        try:
            return self.find(fullname, path, target)
        except SourceOnlyError:
            # Code that only asks whether the module exists gets the answer that a user would.
            if importing_frame():
                raise
            return None

    def find(self, name: str, path: Sequence[str] | None, target: Any) -> ModuleSpec | None:
        """Raise SourceOnlyError for a module that only the source has."""
        if path is None and name in self.names:
            self.require_wheels(name)
            return self.find_installed(name, path, target)
        spec = self.find_test(name, path) if name in self.tests else search(name, path, target)
        if spec and spec.origin and not self.is_installed(spec.origin) and self.is_asked_by_wheel():
            return self.find_installed(name, path, target)
        return spec

    def find_installed(
        self, name: str, path: Sequence[str] | None, target: Any
    ) -> ModuleSpec | None:
        """Search the environment alone."""
        folders = [*sys.path, SITE] if path is None else path
        spec = search(name, list(dict.fromkeys(filter(self.is_installed, folders))), target)
        if spec is None and (name in self.tests or search(name, path, target)):
            raise SourceOnlyError(name)
        if spec and not spec.origin:
            spec.submodule_search_locations = FixedNamespacePath(
                spec.submodule_search_locations or ()
            )
        return spec

    def find_test(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        """Take tests within a package from where pytest collected them, and then from the wheel."""
        *parents, last = name.split(".")
        folders = [*(os.path.join(entry, *parents) for entry in sys.path), *(path or ())]
        spec = search(name, folders)
        if spec and spec.submodule_search_locations is not None:
            shipped = (os.path.join(folder, last) for folder in path or ())
            found = [*spec.submodule_search_locations, *filter(os.path.isdir, shipped)]
            spec.submodule_search_locations = FixedNamespacePath(dict.fromkeys(found))
        return spec

    def spec_from_file_location(self, name: str, location: Any = None, **options: Any) -> Any:
        """Stand in for importlib's function, and put the wheel's file in the place of a source."""
        file = location and not self.is_installed(location) and self.installed_twin(location)
        if not file:
            return spec_from_file(name, location, **options)
        if not os.path.isfile(file):
            raise SourceOnlyError(name)
        return spec_from_file(name, file)

    def installed_twin(self, location: str) -> str:
        """Return where the wheel would have a file of a source package, or "" for any other."""
        if self.real_sources is None:
            # Under wine, joining adds the drive.
            paths = ((os.path.join(SITE, path), name) for path, name in self.sources.items())
            self.real_sources = [(os.path.realpath(path), name) for path, name in paths]
        file = os.path.realpath(os.fsdecode(location))
        for path, name in self.real_sources:
            if file == path:
                return os.path.join(SITE, f"{name}.py")
            if file.startswith(path + os.sep):
                inner = name + file[len(path) :]
                dotted = inner.replace(os.sep, ".")
                is_test = any(dotted.startswith(f"{test}.") for test in self.tests)
                return "" if is_test else os.path.join(SITE, inner)
        return ""

    def is_installed(self, path: str) -> bool:
        """Whether a path is within the environment or the standard library."""
        return os.path.normcase(f"{path}{os.sep}").startswith(self.installed)

    def is_asked_by_wheel(self) -> bool:
        """Only an import statement counts: a wheel may well load its user's modules by name."""
        frame = importing_frame()
        if frame is None or not frame.f_code.co_filename.startswith(self.own_files):
            return False
        return frame.f_code.co_code[frame.f_lasti] == opcode.opmap["IMPORT_NAME"]

    def require_wheels(self, name: str) -> None:
        """Raise if a command has installed something else in the place of a wheel."""
        for info in self.infos:
            try:
                with open(os.path.join(SITE, info, "direct_url.json"), "rb") as file:
                    if b".whl" in file.read():
                        continue
            except FileNotFoundError:
                pass
            # An ImportError could be taken for a reason to skip a test.
            raise RuntimeError(f"{name} is not imported: a command replaced the wheel of {info}")


def importing_frame() -> FrameType | None:
    """Return the frame whose import is being served, or None if a spec is all that is wanted."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != "_find_spec":
        frame = frame.f_back
    frame = frame and frame.f_back
    if frame is None or frame.f_code.co_name != "_find_and_load_unlocked":
        return None
    while frame and frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame
