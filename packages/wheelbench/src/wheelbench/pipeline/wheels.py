"""Where steps get their wheels, and the siblings that go with them."""

import abc
import contextlib
import itertools
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from packaging.metadata import parse_email
from packaging.requirements import Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from wheelbench.errors import UnavailableError, UsageError
from wheelbench.target import Target
from wheelbench.target.environment import Siblings
from wheelbench.workspace import Package
from wheelbench.workspace.declared import package_requirements
from wheelbench.workspace.package import is_required
from wheelbench.workspace.plan import Plan


class Wheels(abc.ABC):
    """The wheels of a plan's packages."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._rejected: set[str] = set()

    @abc.abstractmethod
    def find(self, package: Package, target: Target) -> Path:
        """Return the package's wheel for a target, or raise UnavailableError with the cause."""

    def reject(self, wheel: str) -> None:
        """Keep a wheel that failed verification from every later step."""
        self._rejected.add(wheel)

    def get(self, package: Package, target: Target) -> Path:
        """Like `find`, for a wheel that is fit to use."""
        wheel = self.find(package, target)
        if wheel.name in self._rejected:
            raise UnavailableError(f"the wheel of {package.name} failed verification")
        return wheel

    def serves(self, package: Package, target: Target) -> bool:
        """Whether the package is meant to have a wheel for the target."""
        return package.pure or target in self.plan.configurations[package.name].targets

    def siblings(
        self, requirements: Iterable[str], target: Target, building: Package | None = None
    ) -> Siblings:
        """Return the wheels of the workspace that installing these requirements may need.

        A package that is `building` can use only those before it, so no build waits for itself.
        """
        names = frozenset(self.plan.workspace.packages)
        usable = itertools.takewhile(lambda p: p != building, self.plan.workspace.packages.values())
        packages = {package.name: package for package in usable}
        wheels: dict[str, Path] = {}
        queue = package_requirements(requirements)
        seen: set[Requirement] = set()
        while queue:
            requirement = queue.pop()
            package = packages.get(canonicalize_name(requirement.name))
            if package and requirement not in seen and self.serves(package, target):
                seen.add(requirement)
                wheel = wheels[package.name] = self.get(package, target)
                needed = package_requirements(_requires_dist(wheel))
                queue += [other for other in needed if is_required(other, requirement.extras)]
        return Siblings(names, wheels, tuple(self.plan.workspace.packages.values()))


class Prebuilt(Wheels):
    """Wheels that were built elsewhere, anywhere under one folder."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        super().__init__(plan)
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder. Give --wheels a folder of wheels.")
        self._folder = folder.resolve()
        self._wheels = list(self._folder.rglob("*.whl"))
        wanted = [(job.package, target) for job in plan.jobs for target in job.tested_on]
        if wanted and not any(p.name in best_wheels(self._wheels, target) for p, target in wanted):
            package, target = wanted[0]
            raise UsageError(f"{self._lacks(package, target)}. Choose its target with --target.")

    def find(self, package: Package, target: Target) -> Path:
        """Return the package's best wheel for the target."""
        if wheel := best_wheels(self._wheels, target).get(package.name):
            return wheel
        raise UnavailableError(self._lacks(package, target))

    def _lacks(self, package: Package, target: Target) -> str:
        return f"{self._folder} holds no wheel of {package.name} for {target}"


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


def _requires_dist(wheel: Path) -> list[str]:
    # The installer, which comes next, names what is wrong with an unreadable wheel.
    with contextlib.suppress(Exception), zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"[^/]+\.dist-info/METADATA", name):
                return parse_email(archive.read(name))[0].get("requires_dist", [])
    return []
