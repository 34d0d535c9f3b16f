"""Where steps get their wheels, and the siblings that go with them."""

import abc
import itertools
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from packaging.requirements import Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from wheelbench.build.select import choose_builder
from wheelbench.errors import StepError, UnavailableError, UsageError
from wheelbench.pipeline.graph import Details, Node
from wheelbench.results import Step
from wheelbench.storage import copy_into, sha256_of
from wheelbench.target import Target
from wheelbench.target.environment import Siblings
from wheelbench.target.installation import metadata_values
from wheelbench.workspace import Package
from wheelbench.workspace.declared import package_requirements
from wheelbench.workspace.package import is_required
from wheelbench.workspace.plan import Plan


@dataclass(frozen=True)
class Artifact:
    """A run's own copy of a wheel, which no other run can replace."""

    path: Path
    builder: str | None
    sha256: str

    @classmethod
    def copy_of(cls, wheel: Path, builder: str | None, scratch: Path) -> Self:
        """Copy a wheel to a new folder under `scratch`."""
        copy = copy_into(wheel, Path(tempfile.mkdtemp(dir=scratch)))
        return cls(copy, builder, sha256_of(copy))

    @property
    def details(self) -> Details:
        """What an outcome says of the wheel."""
        return Details(wheel=self.path.name, builder=self.builder, wheel_sha256=self.sha256)

    def checked_path(self) -> Path:
        """Return the path. Raise if a project's command has changed the file."""
        if sha256_of(self.path) != self.sha256:
            raise StepError(f"{self.path.name} was changed after its build")
        return self.path


class WheelNode(Node):
    """A step that makes a wheel. `artifact` is set once it has.

    `sdist` is what it built from. `left_out` has the source files that it failed to find there.
    `dependencies` has the siblings' wheels whose libraries it may link.
    """

    artifact: Artifact | None = None
    sdist: Path | None = None
    left_out: Sequence[str] = ()
    dependencies: Sequence[Path] = ()


class WheelSource(abc.ABC):
    """The wheels of a plan's packages. A node asks for them while it is prepared."""

    plan: Plan

    @abc.abstractmethod
    def get(self, package: Package, target: Target, *, verified: bool = True) -> Artifact:
        """Return the package's wheel for a target, or raise UnavailableError with the cause."""

    def makers(self, package: Package, target: Target) -> list[Node]:
        """Return the nodes that make the package's wheel for a target, and verify it."""
        return []

    def serves(self, package: Package, target: Target) -> bool:
        """Whether the package is meant to have a wheel for the target."""
        is_listed = target in self.plan.configurations[package.name].targets
        return package.pure or is_listed or (package, target) in self.plan.cases

    def siblings(
        self, requirements: Iterable[str], target: Target, building: Package | None = None
    ) -> Siblings:
        """Return the wheels of the workspace that installing these requirements may need.

        A package that is `building` can use only those before it, so no build waits for itself.
        """
        everything = self.plan.workspace.packages
        usable = itertools.takewhile(lambda package: package != building, everything.values())
        packages = {package.name: package for package in usable}
        wheels: dict[str, Path] = {}
        queue = package_requirements(requirements)
        seen: set[Requirement] = set()
        while queue:
            requirement = queue.pop()
            package = packages.get(canonicalize_name(requirement.name))
            if package and requirement not in seen and self.serves(package, target):
                seen.add(requirement)
                artifact = self.get(package, target, verified=not building)
                wheel = wheels[package.name] = artifact.checked_path()
                needed = package_requirements(metadata_values(wheel, "Requires-Dist"))
                queue += [other for other in needed if is_required(other, requirement.extras)]
        return Siblings(frozenset(everything), wheels, tuple(everything.values()))


class Prebuilt(WheelSource):
    """Wheels that were built elsewhere, anywhere under one folder, perhaps by a known `builder`."""

    def __init__(self, plan: Plan, folder: Path, scratch: Path, builder: str = "") -> None:
        self.plan = plan
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder. Give --wheels a folder of wheels.")
        self._folder, self._scratch, self._builder = folder.resolve(), scratch, builder
        self._wheels = list(self._folder.rglob("*.whl"))
        self._artifacts: dict[Path, Artifact] = {}
        cases = plan.cases
        if cases and not any(p.name in best_wheels(self._wheels, target) for p, target in cases):
            raise UsageError(f"{self._lacks(*cases[0])}. Choose its target with --target.")

    def get(self, package: Package, target: Target, *, verified: bool = True) -> Artifact:
        """Return the package's best wheel for the target."""
        wheel = best_wheels(self._wheels, target).get(package.name)
        if wheel is None:
            raise UnavailableError(self._lacks(package, target))
        if wheel not in self._artifacts:
            builder = choose_builder(package, self._builder).name if self._builder else None
            self._artifacts[wheel] = Artifact.copy_of(wheel, builder, self._scratch)
        return self._artifacts[wheel]

    def _lacks(self, package: Package, target: Target) -> str:
        return f"{self._folder} holds no wheel of {package.name} for {target}"


class InstallingNode(Node):
    """A step that installs a package's wheel on a target."""

    def __init__(self, step: Step, wheels: WheelSource, package: Package, target: Target) -> None:
        super().__init__(step, package.name, target, limit=package.settings.timeout)
        self._wheels, self._package, self._target = wheels, package, target
        self._root = wheels.plan.workspace.root
        self.needs += wheels.makers(package, target)

    def _artifact(self) -> Artifact:
        artifact = self._wheels.get(self._package, self._target)
        self.known |= artifact.details
        return artifact

    def _siblings(self, extras: Iterable[str], requirements: Iterable[str]) -> Siblings:
        itself = f"{self.package}[{','.join(extras)}]"
        return self._wheels.siblings([itself, *requirements], self._target)


def best_wheels(paths: Iterable[Path], target: Target) -> dict[str, Path]:
    """Return each package's wheel for a target: of the highest version, and of those the latest."""
    ranked = []
    for path in paths:
        try:
            name, version, *_ = parse_wheel_filename(path.name)
        except InvalidWheelFilename as error:
            raise UsageError(f"{path.parent}: {error}") from error
        if target.accepts(path.name):
            exact = f"-{target.python}-" in path.name
            ranked.append((name, version, exact, path.stat().st_mtime_ns, path))
    return {name: path for name, *_, path in sorted(ranked)}
