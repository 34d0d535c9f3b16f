"""One package of a workspace."""

import functools
import glob
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import InvalidName, canonicalize_name

from wheelbench.errors import UsageError
from wheelbench.schema import convert
from wheelbench.workspace.declared import name_and_dependencies, parse_requirements
from wheelbench.workspace.settings import Settings, read_pyproject, table_at
from wheelbench.workspace.sources import copy_missing, source_files

_NATIVE_BACKENDS = ("scikit_build_core", "mesonpy", "maturin", "py_build_cmake", "sipbuild")
_NATIVE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".f", ".f90", ".go", ".pyx", ".rs", ".zig")
_NOT_BUILT = ("bench/", "benchmarks/", "doc/", "docs/", "examples/", "test/", "tests/")
_NATIVE_WORDS = re.compile(rb"ext[-_]modules|cffi_modules|rust_extensions|mypycify|-mypyc|skbuild")
# These compile nothing unless the project gives them code of its own, or a plugin, to run.
_PURE_BACKENDS = ("flit_core", "hatchling", "pdm.backend", "poetry.core", "setuptools", "uv_build")
_OWN_BUILD_CODE = re.compile(
    rb"Extension|cmdclass|distclass|libraries *=|\*\*\w|subprocess|os\.system|[Cc]ython|"
    rb"setuptools[-_](?!scm)|\.hooks(?!\.vcs|\.version)|poetry\.build\b"
    rb"|\bbuild *= *.[\w/]+\.py|run-setuptools"
)
_CONFIGURATION = ("pyproject.toml", "setup.py", "setup.cfg", "hatch.toml")
_STABLE_ABI = re.compile(rb"abi3|limited[-_]api|py-api *= *.cp3")
_MESON_COMPILES = re.compile(
    rb"'(c|cpp|cuda|cython|fortran|objc|rust)'|subproject|subdir\(|custom_t"
)


@dataclass(frozen=True)
class Package:
    """A folder that builds one distribution. `name` is normalized."""

    name: str
    folder: Path
    backend: str = field(compare=False, repr=False)
    build_requires: tuple[Requirement, ...] = field(compare=False, repr=False)
    requires: tuple[Requirement, ...] = field(compare=False, repr=False)
    version: str | None = field(compare=False, repr=False)
    settings: Settings = field(compare=False, repr=False)

    @functools.cached_property
    def files(self) -> tuple[str, ...]:
        """The source files, relative to the folder."""
        return tuple(source_files(self.folder))

    @functools.cached_property
    def pure(self) -> bool:
        """Whether one wheel serves every target: the `pure` setting, or what the source shows."""
        if self.settings.pure is not None:
            return self.settings.pure
        built = (name.lower() for name in self.files if not name.startswith(_NOT_BUILT))
        has_native_source = any(name.endswith(_NATIVE_SUFFIXES) for name in built)
        if self.backend == "mesonpy":
            return not (has_native_source or _MESON_COMPILES.search(self._read(["meson.build"])))
        configuration = self._read(_CONFIGURATION)
        if self.backend.startswith(_NATIVE_BACKENDS) or _NATIVE_WORDS.search(configuration):
            return False
        runs_own_code = _OWN_BUILD_CODE.search(configuration) or "pdm_build.py" in self.files
        may_compile = runs_own_code or not self.backend.startswith(_PURE_BACKENDS)
        return not (has_native_source and may_compile)

    @functools.cached_property
    def uses_stable_abi(self) -> bool:
        """Whether the package's settings ask its backend for an abi3 wheel."""
        manifests = [name for name in self.files if name.endswith("Cargo.toml")]
        return _STABLE_ABI.search(self._read([*_CONFIGURATION, *manifests])) is not None

    @functools.cached_property
    def extra_inputs(self) -> tuple[str, ...]:
        """The files that `build-inputs` names, themselves or by a folder, relative to ours."""
        files: set[str] = set()
        for pattern in self.settings.build_inputs:
            for name in glob.glob(pattern, root_dir=self.folder, recursive=True):  # noqa: PTH207
                path, name = self.folder / name, Path(name).as_posix()
                if path.is_dir():
                    files.update(f"{name}/{inner}" for inner in source_files(path))
                elif path.is_file():
                    files.add(name)
        return tuple(sorted(files))

    @property
    def declared_inputs(self) -> tuple[str, ...]:
        """The source files and `build-inputs`."""
        return (*self.files, *self.extra_inputs)

    @property
    def unshipped(self) -> list[str]:
        """Globs of the source's packages that a waiver says are not meant for the wheel."""
        waivers = self.settings.ignore
        return [waiver.path for waiver in waivers if waiver.code == "import-missing-package"]

    def copy_files(self, destination: Path) -> None:
        """Copy each source file that the destination lacks."""
        copy_missing(self.folder, self.files, destination)

    def _read(self, names: Iterable[str]) -> bytes:
        paths = (self.folder / name for name in names)
        return b"\n".join(path.read_bytes() for path in paths if path.is_file())


def is_required(requirement: Requirement, extras: Iterable[str] = ()) -> bool:
    """Whether a requirement applies on some platform, when these extras are asked for."""
    guards = re.findall(r'extra == "([^"]+)"', str(requirement.marker))
    wanted = set(map(canonicalize_name, extras))
    return not guards or not wanted.isdisjoint(map(canonicalize_name, guards))


def read_package(folder: Path, settings: Settings) -> Package:
    """Read the package in a folder."""
    file = folder / "pyproject.toml"
    document = read_pyproject(folder)
    name, requires = name_and_dependencies(folder)
    try:
        name = canonicalize_name(name, validate=True)
    except InvalidName as error:
        raise UsageError(
            f"{file}: {name!r} is not a package name. Set a valid one as project.name."
        ) from error
    system = table_at(document, "build-system", file)
    backend = system.get("build-backend", "setuptools.build_meta:__legacy__")
    build_requires = system.get("requires", ["setuptools>=40.8.0"])
    version = table_at(document, "project", file).get("version")
    return Package(
        name=name,
        folder=folder,
        backend=convert(str, backend, file, "build-system.build-backend"),
        build_requires=parse_requirements(build_requires, file, "build-system.requires"),
        requires=requires,
        version=None if version is None else convert(str, version, file, "project.version"),
        settings=settings,
    )
