"""Find workloads, and tell which tool they are written for."""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from wheelbench.errors import UnavailableError, UsageError
from wheelbench.workspace import Package
from wheelbench.workspace.sources import source_files

_USUAL_FOLDERS = ("bench", "benchmarks", "benchmark", "asv_bench", "asv_benchmarks", "asv", "tests")
_ASV_FILES = ("asv.conf.json", "asv.conf.jsonc")
_USES_FIXTURE = re.compile(
    rb"def \w+\([^)]*\b(codspeed_)?benchmark\b|mark\.(codspeed_)?benchmark\b"
)
_IS_ASV = re.compile(rb"^\s*def (time|timeraw|track|mem|peakmem)_\w+\(", re.MULTILINE)
_TOOLS = {"pytest": ("pytest>=8", "pytest-benchmark>=5.1"), "asv": ("asv-runner>=0.3.2,<0.4",)}


@dataclass(frozen=True)
class Suite:
    """A file or a folder of workloads. `declared` holds the requirements of an asv.conf.json."""

    tool: Literal["pytest", "asv"]
    path: Path
    declared: tuple[str, ...] = ()

    @functools.cached_property
    def requirements(self) -> tuple[str, ...]:
        """What has to be installed beside the wheel."""
        if self.tool == "asv":
            return *_TOOLS["asv"], "pympler", *self.declared
        names = source_files(self.path) if self.path.is_dir() else [self.path.name, "conftest.py"]
        files = filter(Path.is_file, (self.folder / each for each in names if each.endswith(".py")))
        imports_codspeed = any(b"pytest_codspeed" in file.read_bytes() for file in files)
        return *_TOOLS["pytest"], *["pytest-codspeed"] * imports_codspeed

    @property
    def folder(self) -> Path:
        """The folder that holds its source and its data."""
        return self.path if self.path.is_dir() else self.path.parent


def suite_at(path: Path) -> Suite:
    """Return the suite that a path names: a file of tests, an asv.conf.json, or a folder."""
    path = path.resolve()
    if not path.exists():
        raise UsageError(f"The suite {path} does not exist.")
    if path.is_file():
        return _configured(path) if path.suffix in (".json", ".jsonc") else Suite("pytest", path)
    return _recognized(path, source_files(path)) or Suite("pytest", path)


def suite_of(package: Package) -> Suite:
    """Return a package's suite, or raise UnavailableError."""
    if package.settings.bench is not None:
        return suite_at(package.folder / package.settings.bench)
    if configured := _configured_in(package.folder):
        return configured
    for folder in _USUAL_FOLDERS:
        inside = [name.partition("/")[2] for name in package.files if name.startswith(f"{folder}/")]
        suite = _recognized(package.folder / folder, inside)
        if suite and (suite.tool == "pytest" or folder != "tests"):
            return suite
    raise UnavailableError(
        "no pytest-benchmark tests or asv suite; name them with `bench` in [tool.wheelbench]"
    )


def select(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    """Keep the names that a pattern matches: whole, without their parameters, or in them alone.

    Only `*` and `?` are special, since names hold brackets. No patterns keep every name.
    """
    globs = (re.escape(each).replace(r"\*", ".*").replace(r"\?", ".") for each in patterns)
    wanted = re.compile("|".join(globs) or ".*", re.DOTALL)

    def spellings(name: str) -> tuple[str, ...]:
        parts = re.fullmatch(r"(.*?)[\[(](.*)[\])]", name, re.DOTALL)
        return (name, *parts.groups()) if parts else (name,)

    return [name for name in names if any(map(wanted.fullmatch, spellings(name)))]


def _recognized(folder: Path, files: Sequence[str]) -> Suite | None:
    sources = [(folder / name).read_bytes() for name in files if name.endswith(".py")]
    if any(map(_USES_FIXTURE.search, sources)):
        return Suite("pytest", folder)
    if configured := _configured_in(folder):
        return configured
    if any(map(_IS_ASV.search, sources)):
        above = _configured_in(folder.parent)
        return above if above and above.path == folder else Suite("asv", folder)
    return None


def _configured_in(folder: Path) -> Suite | None:
    files = (folder / name for name in _ASV_FILES)
    return next((_configured(file) for file in files if file.is_file()), None)


def _configured(file: Path) -> Suite:
    import json5

    try:
        settings: Any = json5.loads(file.read_text(encoding="utf-8-sig"))
        folder = (file.parent / settings.get("benchmark_dir", "benchmarks")).resolve()
        matrix = settings.get("matrix") or {}
        modern = matrix.keys() & {"req", "env", "env_nobuild"}
        listed = matrix.get("req", {}) if modern else matrix
        requirements = [_requirement(name, versions) for name, versions in listed.items()]
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(f"{file} is not a configuration of asv: {error}") from error
    if not folder.is_dir():
        raise UsageError(f"{file}: its benchmark_dir, {folder}, is not a folder.")
    return Suite("asv", folder, tuple(filter(None, requirements)))


def _requirement(name: str, versions: Any) -> str:
    """Take the first version of a matrix's row. asv spells "any" as "", and "absent" as null."""
    version = (versions or [""])[0] if isinstance(versions, list) else versions
    if version is None:
        return ""
    return name.removeprefix("pip+") + (f"=={version}" if version else "")
