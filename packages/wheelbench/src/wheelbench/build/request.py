"""What a builder is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol

from wheelbench.build.observation import Observed, Observer
from wheelbench.build.sdist import SharedSdist
from wheelbench.process import Task
from wheelbench.target import Target
from wheelbench.target.environment import Environment, Siblings
from wheelbench.workspace import Package
from wheelbench.workspace.cibw import BuildOptions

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
    """

    root: Path
    siblings: Siblings
    sdist: SharedSdist
    use_cache: bool
    check_reproducible: bool
    check_unrepaired: Callable[[Path], None]
    host_siblings: Siblings | None = None

    @property
    def may_reuse(self) -> bool:
        """Whether the results of other builds may be used, and this one's be kept."""
        return self.use_cache and not self.check_reproducible

    def observed_environment(
        self, task: Task, python: Path, siblings: Siblings, variables: Mapping[str, str]
    ) -> Observer:
        """Create an environment with the build requirements, and start to observe it."""
        environment = Environment(task, python, siblings, variables)
        environment.install(list(map(str, self.package.build_requires)))
        return Observer(environment, self.package)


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
    """

    wheel: Path
    sdist: Path
    observed: Observed
    provenance: Provenance | None = None
    installed: Mapping[str, str] = field(default_factory=dict)
    cached: bool = False
    changed: frozenset[Path] = frozenset()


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
