"""The one adapter that reads cibuildwheel's resolved options."""

import codecs
import contextlib
import copy
import dataclasses
import functools
import os
import re
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wheelbench.errors import StepError, UsageError, WheelbenchError
from wheelbench.importing import deferring
from wheelbench.platforms import PLATFORMS
from wheelbench.platforms.systems import OPERATING_SYSTEMS, UNSUPPORTED, System
from wheelbench.process import Task
from wheelbench.target.identifier import Target
from wheelbench.workspace.package import Package

# These take longer to import than a cached build takes, and most projects never reach them.
with deferring("bashlex", "bashlex.errors", *(f"cibuildwheel.platforms.{n}" for n in UNSUPPORTED)):
    from cibuildwheel.architecture import Architecture
    from cibuildwheel.environment import ParsedEnvironment
    from cibuildwheel.errors import FatalError
    from cibuildwheel.frontend import prepare_config_settings
    from cibuildwheel.options import (
        CONFIG_FILE_NAMES,
        CommandLineArguments,
        EnvironmentFormat,
        ListFormat,
        Options,
        ShlexTableFormat,
    )
    from cibuildwheel.platforms import ALL_PLATFORM_MODULES
    from cibuildwheel.platforms.linux import ARCHITECTURE_OCI_PLATFORM_MAP
    from cibuildwheel.selector import selector_matches

_SYSTEMS = tuple(system.name for system in OPERATING_SYSTEMS)
# Earlier versions needed these to build what is now built unasked.
_RETIRED = re.compile(
    rb"\bcpython-(freethreading|experimental-riscv64)\b|(?m:^free-threaded-support *= *true)"
)
_NO_ENVIRONMENT = {"CIBW_ENVIRONMENT": ""}
# cibuildwheel's option reader and its shell parser both keep state between calls.
_LOCK = threading.RLock()


@dataclass(frozen=True)
class Assignments:
    """An `environment` option, whose values are shell words."""

    parsed: ParsedEnvironment

    def __repr__(self) -> str:
        return " ".join(map(repr, self.parsed.assignments))

    def sets(self, name: str) -> bool:
        """Whether a variable is among those assigned."""
        return any(assignment.name == name for assignment in self.parsed.assignments)

    def apply(self, task: Task, variables: Mapping[str, str], cwd: Path | None) -> dict[str, str]:
        """Return `variables` with the assignments made. A `$(command)` runs in `cwd`, if any."""

        def substitute(command: list[str], current: dict[str, str]) -> str:
            if cwd is None:
                return ""
            return task.capture("the environment option", command, cwd=cwd, variables=current)

        try:
            with _LOCK:
                return self.parsed.as_dictionary(variables, executor=substitute)
        except WheelbenchError:
            raise
        except Exception as error:  # bashlex has no common base class for its errors
            raise StepError(f"the environment option {self!r} is not valid: {error}") from error


@dataclass(frozen=True)
class ContainerOptions:
    """Where cibuildwheel runs a Linux target. `platform` is as in `linux/arm64`."""

    engine: str
    create_args: tuple[str, ...]
    host_mount: bool
    image: str
    platform: str


@dataclass(frozen=True)
class ToolOptions:
    """What only a run of cibuildwheel itself needs. Text is in the syntax of a `CIBW_*` variable.

    `audit_command` is empty where the project keeps the default. `inherit` is `CIBW_INHERIT`.
    """

    file: Path
    container: ContainerOptions | None
    frontend: str
    frontend_args: tuple[str, ...]
    dependency_versions: str
    environment: str
    test_environment: str
    repair_command: str
    audit_command: str
    inherit: Mapping[str, str]

    def overriding(self, system: System, options: Mapping[str, str]) -> dict[str, str]:
        """Return the variables that set these options, over every file and every other variable."""
        keys = {
            name if name == "build-frontend" else f"{name}-{system}": value
            for name, value in options.items()
        }
        rules = [f"{key}: {rule}" for key, rule in self.inherit.items() if key not in keys]
        variables = {f"CIBW_{key.upper().replace('-', '_')}": keys[key] for key in keys}
        return {**variables, "CIBW_INHERIT": "; ".join(rules)}


@dataclass(frozen=True)
class BuildOptions:
    """How to build one target. `repair_command` is None where the project keeps the default."""

    environment: Assignments
    config_settings: dict[str, str | list[str]]
    before_all: str
    before_build: str
    repair_command: str | None
    tool: ToolOptions = field(repr=False)

    @property
    def text(self) -> str:
        """Every option of the local builder that may name a file."""
        settings = map(str, self.config_settings.values())
        return " ".join(
            [self.before_build, self.repair_command or "", self.tool.environment, *settings]
        )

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
    """One package's `[tool.cibuildwheel]`, with the `CIBW_*` variables applied.

    `unsupported` has the system of each configured identifier that wheelbench cannot build for.
    """

    def __init__(self, package: Package) -> None:
        present = (name for name in CONFIG_FILE_NAMES if (package.folder / name).exists())
        self.file = package.folder / next(present, "pyproject.toml")
        self._options: dict[System, Options] = {}
        targets: list[Target] = []
        with self._reading(), _readable_copy(package.folder) as folder:
            for system in _SYSTEMS:
                options = self._options[system] = _options(system, folder)
                # This checks the options. An environment waits until it is used: it needs bashlex.
                is_set = options.reader.get("environment", option_format=EnvironmentFormat())
                checked = _options(system, folder, _NO_ENVIRONMENT) if is_set else options
                checked.build_options(None)
                targets += _selected_targets(system, options)
        self.targets = tuple(targets)
        self.unsupported = dict(_unsupported_targets(options))

    def build_options(self, target: Target) -> BuildOptions:
        """Resolve the build options of a target."""
        with self._reading():
            options = self._options[target.system].build_options(str(target))
            default = self._options[target.system].reader.default_platform_options
            tool = self._tool_options(target)
        customized = options.repair_command != default["repair-wheel-command"]
        return BuildOptions(
            environment=Assignments(options.environment),
            config_settings=options.config_settings,
            before_all=options.before_all,
            before_build=options.before_build or "",
            repair_command=options.repair_command if customized else None,
            tool=tool,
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

    def _tool_options(self, target: Target) -> ToolOptions:
        options = self._options[target.system].build_options(str(target))
        reader = copy.copy(self._options[target.system].reader)
        reader.env = os.environ
        audit = " && ".join(options.audit_command)
        engine = options.container_engine
        container = None
        if images := getattr(options, f"{target.family}_images", None):
            container = ContainerOptions(
                engine=engine.name,
                create_args=engine.create_args,
                host_mount=not engine.disable_host_mount,
                image=images[target.architecture],
                platform=ARCHITECTURE_OCI_PLATFORM_MAP[Architecture(target.architecture)].value,
            )
        table = ShlexTableFormat(sep="; ", pair_sep=":")
        with reader.identifier(str(target)):
            return ToolOptions(
                file=self.file,
                container=container,
                frontend=options.build_frontend.name,
                frontend_args=tuple(options.build_frontend.args),
                dependency_versions=reader.get("dependency-versions", option_format=table),
                environment=reader.get("environment", option_format=EnvironmentFormat()),
                test_environment=reader.get("test-environment", option_format=EnvironmentFormat()),
                repair_command=options.repair_command,
                audit_command="" if audit == reader.default_options["audit-command"] else audit,
                inherit={key: rule.name.lower() for key, rule in reader.env_inherit.items()},
            )

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with _LOCK:
                yield
        # Its own errors are no Exception, and it lets a wrong value raise whatever it raises.
        except (FatalError, Exception) as error:
            raise UsageError(f"{self.file}: cibuildwheel's options: {error}") from error


def matches(pattern: str, target: Target | str) -> bool:
    """Whether a cibuildwheel selector, such as `cp3{11,12}-*`, selects a target."""
    return selector_matches(pattern.lower(), str(target))


@functools.cache
def known_targets() -> tuple[Target, ...]:
    """Return every Linux, Windows and macOS target that cibuildwheel knows."""
    return tuple(
        Target.parse(configuration.identifier)
        for system in _SYSTEMS
        for configuration in ALL_PLATFORM_MODULES[system].all_python_configurations()
    )


def _options(system: System, folder: Path, more: Mapping[str, str] | None = None) -> Options:
    arguments = dataclasses.replace(CommandLineArguments.defaults(), package_dir=folder)
    # cibuildwheel would look for the file that this option names in the current folder.
    unpinned = {f"CIBW_DEPENDENCY_VERSIONS_{system.upper()}": "latest"}
    return Options(system, arguments, {**os.environ, **unpinned, **(more or {})})


def _unsupported_targets(options: Options) -> Iterator[tuple[str, str]]:
    """Yield the selected identifiers of the systems that a project names and no builder has."""
    selector, reader = options.globals.build_selector, options.reader
    selectors = [selector.build_config, *(each.select_pattern for each in reader.overrides)]
    for system, name in UNSUPPORTED.items():
        if system in " ".join(selectors) or system in reader.config_options:
            for python in ALL_PLATFORM_MODULES[system].all_python_configurations():
                if selector(python.identifier):
                    yield python.identifier, name


def _selected_targets(system: System, options: Options) -> list[Target]:
    """cibuildwheel's own list leaves out what this machine cannot build, and prints a note."""
    architectures = {each.value.lower() for each in _architectures(system, options)}

    def architecture_of(target: Target) -> str:
        first, *others = target.facts.binary_architectures
        return target.architecture if others else first

    own = (target for target in known_targets() if target.system == system)
    selected = (target for target in own if architecture_of(target) in architectures)
    return [target for target in selected if options.globals.build_selector(str(target))]


def _architectures(system: System, options: Options) -> set[Architecture]:
    words = options.reader.get("archs", option_format=ListFormat(sep=" "), ignore_empty=True)
    chosen = set(words.replace(",", " ").split())
    # cibuildwheel's `auto` means the machine at hand. A plan covers all the machines that CI has.
    rows = [row for row in PLATFORMS.values() if chosen.intersection(row.selected_by)]
    names = {row.binary_architectures[0] for row in rows if row.os.name == system}
    return options.globals.architectures | {
        each for each in Architecture.all_archs(system) if each.value.lower() in names
    }


def readable_content(file: Path) -> bytes:
    """Return a file without what cibuildwheel refuses: a byte order mark, and retired switches."""
    content = file.read_bytes().removeprefix(codecs.BOM_UTF8)
    return _RETIRED.sub(b"", content) if file.suffix == ".toml" else content


@contextlib.contextmanager
def _readable_copy(folder: Path) -> Iterator[Path]:
    """Yield a folder with the files that cibuildwheel reads."""
    with tempfile.TemporaryDirectory(prefix="wheelbench-") as copy:
        for name in (*CONFIG_FILE_NAMES, "setup.cfg", "setup.py"):
            if (folder / name).is_file():
                Path(copy, name).write_bytes(readable_content(folder / name))
        yield Path(copy)
