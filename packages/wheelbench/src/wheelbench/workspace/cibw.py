"""The one adapter that reads cibuildwheel's resolved options."""

import codecs
import contextlib
import dataclasses
import functools
import os
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cibuildwheel.architecture import Architecture
from cibuildwheel.environment import ParsedEnvironment
from cibuildwheel.frontend import prepare_config_settings
from cibuildwheel.options import CONFIG_FILE_NAMES, CommandLineArguments, ListFormat, Options
from cibuildwheel.platforms import ALL_PLATFORM_MODULES, get_build_identifiers
from cibuildwheel.selector import selector_matches

from wheelbench.errors import StepError, UsageError, WheelbenchError
from wheelbench.process import Task
from wheelbench.target.identifier import System, Target
from wheelbench.workspace.package import Package

# cibuildwheel's `auto` means the machine at hand. A plan covers all the machines that CI has.
_RUNNER_ARCHITECTURES: dict[System, set[Architecture]] = {
    "linux": {Architecture.x86_64, Architecture.aarch64},
    "windows": {Architecture.AMD64, Architecture.ARM64},
    "macos": {Architecture.x86_64, Architecture.arm64},
}
# cibuildwheel's option reader and its shell parser both keep state between calls.
_LOCK = threading.RLock()


@dataclass(frozen=True)
class Assignments:
    """An `environment` option, whose values are shell words."""

    parsed: ParsedEnvironment

    def __repr__(self) -> str:
        return " ".join(map(repr, self.parsed.assignments))

    def apply(self, task: Task, variables: Mapping[str, str], cwd: Path) -> dict[str, str]:
        """Return `variables` with the assignments made, running any `$(command)` in `cwd`."""

        def substitute(command: list[str], current: dict[str, str]) -> str:
            return task.capture("the environment option", command, cwd=cwd, variables=current)

        try:
            with _LOCK:
                return self.parsed.as_dictionary(variables, executor=substitute)
        except WheelbenchError:
            raise
        except Exception as error:  # bashlex has no common base class for its errors
            raise StepError(f"the environment option {self!r} is not valid: {error}") from error


@dataclass(frozen=True)
class BuildOptions:
    """How to build one target. `repair_command` is None where the project keeps the default."""

    environment: Assignments
    config_settings: dict[str, str | list[str]]
    before_all: str
    before_build: str
    repair_command: str | None

    def settings_at(self, places: Mapping[str, Path]) -> Mapping[str, str | Sequence[str]]:
        """Return `config-settings` with the `project` and `package` placeholders filled in."""
        return prepare_config_settings(self.config_settings, **places)


@dataclass(frozen=True)
class TestOptions:
    """How to test one target."""

    skipped: bool
    command: str
    before: str
    sources: tuple[str, ...]
    requires: tuple[str, ...]
    extras: tuple[str, ...]
    environment: Assignments


class Configuration:
    """One package's `[tool.cibuildwheel]`, with the `CIBW_*` variables applied."""

    def __init__(self, package: Package) -> None:
        present = (name for name in CONFIG_FILE_NAMES if (package.folder / name).exists())
        self.file = package.folder / next(present, "pyproject.toml")
        self._options: dict[System, Options] = {}
        targets: list[Target] = []
        with self._reading(), _without_byte_order_marks(package.folder) as folder:
            for system in _RUNNER_ARCHITECTURES:
                options = self._options[system] = _options(system, folder)
                options.build_options(None)
                identifiers = get_build_identifiers(
                    ALL_PLATFORM_MODULES[system],
                    options.globals.build_selector,
                    _architectures(system, options),
                )
                targets += map(Target.parse, identifiers)
        self.targets = tuple(targets)

    def build_options(self, target: Target) -> BuildOptions:
        """Resolve the build options of a target."""
        with self._reading():
            options = self._options[target.system].build_options(str(target))
            default = self._options[target.system].reader.default_platform_options
        customized = options.repair_command != default["repair-wheel-command"]
        return BuildOptions(
            environment=Assignments(options.environment),
            config_settings=options.config_settings,
            before_all=options.before_all,
            before_build=options.before_build or "",
            repair_command=options.repair_command if customized else None,
        )

    def test_options(self, target: Target) -> TestOptions:
        """Resolve the test options of a target."""
        with self._reading():
            options = self._options[target.system].build_options(str(target))
        extras = options.test_extras.strip("[]").split(",")
        return TestOptions(
            skipped=not options.test_selector(str(target)),
            command=options.test_command or "",
            before=options.before_test or "",
            sources=tuple(options.test_sources),
            requires=tuple(options.test_requires),
            extras=tuple(extra.strip() for extra in extras if extra.strip()),
            environment=Assignments(options.test_environment),
        )

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with _LOCK:
                yield
        except Exception as error:  # cibuildwheel lets a wrong value raise whatever it raises
            raise UsageError(f"{self.file}: cibuildwheel's options: {error}") from error


def matches(pattern: str, target: Target) -> bool:
    """Whether a cibuildwheel selector, such as `cp3{11,12}-*`, selects a target."""
    return selector_matches(pattern.lower(), str(target))


@functools.cache
def known_targets() -> tuple[Target, ...]:
    """Return every Linux, Windows and macOS target that cibuildwheel knows."""
    return tuple(
        Target.parse(configuration.identifier)
        for system in _RUNNER_ARCHITECTURES
        for configuration in ALL_PLATFORM_MODULES[system].all_python_configurations()
    )


def _options(system: System, folder: Path) -> Options:
    arguments = dataclasses.replace(CommandLineArguments.defaults(), package_dir=folder)
    return Options(system, arguments, dict(os.environ))


def _architectures(system: System, options: Options) -> set[Architecture]:
    words = options.reader.get("archs", option_format=ListFormat(sep=" "), ignore_empty=True)
    relative = {"auto", "auto64", "native"}.intersection(words.replace(",", " ").split())
    architectures = set(options.globals.architectures)
    if relative:
        architectures |= _RUNNER_ARCHITECTURES[system]
    if system == "windows" and "auto" in relative:
        architectures.add(Architecture.x86)
    return architectures


@contextlib.contextmanager
def _without_byte_order_marks(folder: Path) -> Iterator[Path]:
    """Yield a copy of the files that cibuildwheel reads, since it refuses a byte order mark."""
    with tempfile.TemporaryDirectory(prefix="wheelbench-") as copy:
        for name in (*CONFIG_FILE_NAMES, "setup.cfg", "setup.py"):
            if (folder / name).is_file():
                content = (folder / name).read_bytes().removeprefix(codecs.BOM_UTF8)
                Path(copy, name).write_bytes(content)
        yield Path(copy)
