"""What a builder is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol

from wheelbench.build.observation import Observed, Observer
from wheelbench.build.sdist import SharedSdist
from wheelbench.platforms.description import python_markers
from wheelbench.process import Task
from wheelbench.target import Target
from wheelbench.target.environment import Environment, Siblings
from wheelbench.workspace import Package
from wheelbench.workspace.cibw import BuildOptions
from wheelbench.workspace.declared import applying

if TYPE_CHECKING:
    from wheelbench.build.fingerprint import Fingerprint


@dataclass(frozen=True, kw_only=True)
class BuildCase:
    """What decides whether a builder can build a wheel here."""

    package: Package
    target: Target
    options: BuildOptions
    toolchain: str | None


@dataclass(frozen=True, kw_only=True)
class BuildRequest(BuildCase):
    """One wheel to build.

    `siblings` holds the wheels that the build itself installs. `check_unrepaired` raises if the
    wheel is faulty, and has to be called before a repair tool writes a new RECORD over the fault.
    `host_siblings` is for what a build does on this machine, where `siblings` do not install there.
    `target_siblings` are the target's wheels of the `siblings`, for a cross build to link against.
    `shipped` has the libraries of the siblings that the wheel depends on, each with its place.
    `target_python` is the user's choice of an interpreter for the target.
    """

    root: Path
    siblings: Siblings
    sdist: SharedSdist
    use_cache: bool
    check_reproducible: bool
    check_unrepaired: Callable[[Path], None]
    host_siblings: Siblings | None = None
    target_siblings: Sequence[Path] = ()
    shipped: Mapping[str, str] = field(default_factory=dict)
    target_python: Path | None = None

    @property
    def markers(self) -> dict[str, str]:
        """The target's environment markers, if it is not a platform that the backend runs on."""
        target = self.target
        if target.is_native or self.host_siblings:
            return {}
        # Only the minor version is known, and the backend's Python has the same.
        versions = {"python_version": target.version, "python_full_version": f"{target.version}.99"}
        implementation = {
            "implementation_name": "cpython",
            "platform_python_implementation": "CPython",
        }
        return python_markers(target.facts) | versions | implementation

    @property
    def build_requires(self) -> list[str]:
        """The build requirements that apply to the target."""
        return applying(self.package.build_requires, self.markers)

    @property
    def may_reuse(self) -> bool:
        """Whether the results of other builds may be used, and this one's be kept."""
        return self.use_cache and not self.check_reproducible

    def observed_environment(
        self, task: Task, python: Path, siblings: Siblings, variables: Mapping[str, str]
    ) -> Observer:
        """Create an environment with the build requirements, and start to observe it."""
        environment = Environment(task, python, siblings, variables)
        environment.install(self.build_requires)
        return Observer(environment, self.package, self.markers)


@dataclass(frozen=True)
class Provenance:
    """What made a wheel, in words that are the same on every machine that has the same tools.

    `toolchain` is `host`, `zig`, `image` or `plain-image`.
    `compiler` is a name and a version, or empty.
    `requirements` holds the build requirements, as `name==version` where that is known.
    """

    builder: str
    toolchain: str
    compiler: str
    requirements: tuple[str, ...]


@dataclass(frozen=True)
class Built:
    """A finished wheel, the sdist that it came from, and what the build read.

    A native wheel that was just built has a `provenance`. `installed` holds the versions in the
    build's environment, and `changed` the source files that changed, came or went meanwhile.
    `symbols` is an archive of what was stripped from the wheel.
    """

    wheel: Path
    sdist: Path
    observed: Observed
    provenance: Provenance | None = None
    installed: Mapping[str, str] = field(default_factory=dict)
    cached: bool = False
    changed: frozenset[Path] = frozenset()
    symbols: Path | None = None


class Build(Protocol):
    """One builder's work on one request."""

    name: ClassVar[str]

    def __init__(self, task: Task, request: BuildRequest) -> None: ...

    @staticmethod
    def check(task: Task, case: BuildCase) -> str:
        """Say what would build the wheel, or raise with what is missing. Nothing is set up."""

    def fingerprint(self) -> "Fingerprint | None":
        """Return the build's inputs as they are now, or None if this builder cannot know them."""

    def run(self) -> Built:
        """Build and repair the wheel in the task's scratch folder."""
