"""Build each wheel once, after the siblings that it needs."""

import functools
import itertools
from dataclasses import dataclass
from pathlib import Path

from wheelbench.build.linking import shipped_libraries
from wheelbench.build.request import BuildRequest
from wheelbench.build.sdist import SharedSdist
from wheelbench.build.select import choose_builder
from wheelbench.build.step import build_wheel
from wheelbench.errors import StepError, UnavailableError
from wheelbench.importing import IMPORT_LOCK
from wheelbench.pipeline.graph import Action, Details, Node
from wheelbench.pipeline.stages.sdist import SdistNode
from wheelbench.pipeline.stages.verify import Verification, VerifyNode
from wheelbench.pipeline.stages.wheels import Artifact, WheelNode, WheelSource
from wheelbench.process import Task
from wheelbench.results.wording import some
from wheelbench.target import ANY, Target, host_target
from wheelbench.target.environment import Siblings
from wheelbench.testing.settings import configured_python
from wheelbench.workspace import Package
from wheelbench.workspace.plan import Plan


@dataclass(frozen=True)
class BuildSettings:
    """The options that builds obey."""

    builder: str
    toolchain: str | None
    cache: bool
    check_reproducible: bool


@dataclass
class Builds(WheelSource):
    """Wheels that this run builds, and puts in `out`. With a `verification`, it verifies them."""

    plan: Plan
    settings: BuildSettings
    out: Path
    scratch: Path
    verification: Verification | None = None

    def __post_init__(self) -> None:
        packages = self.plan.workspace.packages.values()
        self.sdists = {package: SharedSdist(package, self.out / "sdists") for package in packages}
        self._nodes: dict[tuple[Package, Target], BuildNode] = {}

    def planned(self) -> list[Node]:
        """Return the builds of the plan's jobs, and the verification of their sdists."""
        builds = [self.node(job.package, job.target) for job in self.plan.jobs]
        nodes: list[Node] = [*builds]
        for package in self.sdists:
            own = [each for each in builds if each.package == package.name]
            if own and self.verification:
                nodes.append(SdistNode(package, own, self.verification, self.scratch))
        return nodes

    def node(self, package: Package, target: Target) -> "BuildNode":
        """Return the one node that builds the package for a target."""
        jobs = (job for job in self.plan.jobs if job.package == package)
        built_for = next((job.target for job in jobs if target in job.tested_on), target)
        key = package, ANY if package.pure else built_for
        if key not in self._nodes:
            self._nodes[key] = BuildNode(self, *key)
        return self._nodes[key]

    def makers(self, package: Package, target: Target) -> list[Node]:
        """Return the build and its verification."""
        build = self.node(package, target)
        return [build, build.verify]

    def get(self, package: Package, target: Target, *, verified: bool = True) -> Artifact:
        """Return the wheel, or wait for it. One that has to be `verified` has passed that step."""
        build = self.node(package, target)
        (build.verify if verified else build).require()
        if build.artifact and not target.accepts(build.artifact.path.name) and target != ANY:
            raise UnavailableError(f"{build.artifact.path.name} does not install on {target}")
        if build.artifact is None:
            assert build.outcome
            if build.outcome.status == "failed":
                raise UnavailableError(f"the build of {package.name} failed")
            raise UnavailableError(f"{package.name} was not built: {build.outcome.reason}")
        if verified and self.verification and build.artifact in self.verification.rejected:
            raise UnavailableError(f"the wheel of {package.name} failed verification")
        return build.artifact


class BuildNode(WheelNode):
    """Builds one wheel."""

    def __init__(self, builds: Builds, package: Package, target: Target) -> None:
        super().__init__("build", package.name, target, limit=package.settings.timeout)
        self._builds, self._package, self._target = builds, package, target
        self._builder = choose_builder(package, builds.settings.builder)
        self.known["builder"] = self._builder.name
        self._older = [builds.node(package, older) for older in self._older_targets()]
        self._dependencies = {
            sibling: [each for each in self._runs_on() if builds.serves(sibling, each)]
            for sibling in builds.plan.workspace.needs(package, at_build_time=False)
        }
        self.needs += self._older
        for sibling, targets in self._dependencies.items():
            self.needs += (builds.node(sibling, each) for each in targets)
        self.verify = VerifyNode(self, builds.plan.workspace.waivers, builds.verification)
        self.verify.needs += (older.verify for older in self._older)
        self.followers.append(self.verify)

    def prepare(self) -> Action | Details:
        """Take an older Python's abi3 wheel if it installs on the target, and otherwise build."""
        for older in self._older:
            if older.artifact and self._target.accepts(older.artifact.path.name):
                self.artifact = older.artifact
                reason = f"the wheel for {older.target} serves it too"
                return older.artifact.details | Details(reason=reason)
        request = self._request()
        self._check_dependencies()
        return functools.partial(self._build, request)

    def _build(self, request: BuildRequest, task: Task) -> Details:
        try:
            built = build_wheel(task, self._builder, request, self._builds.out)
        except StepError as error:
            self._blame_sdist(task, request.sdist.path, error)
            raise
        self.sdist = built.sdist
        self.artifact = Artifact.copy_of(built.wheel, self._builder.name, self._builds.scratch)
        return self.artifact.details | Details(
            wheel_size=built.wheel.stat().st_size,
            cached=built.cached,
            reason="from the cache" if built.cached else "",
        )

    def _blame_sdist(self, task: Task, sdist: Path | None, error: StepError) -> None:
        """Raise a better error if the build failed for a file that the sdist leaves out."""
        with IMPORT_LOCK:
            from wheelbench.build.left_out import left_out_files

        self.sdist = sdist
        self.left_out = left_out_files(task.output(), self._package, sdist) if sdist else ()
        if self.left_out:
            cause = f"the sdist lacks {some(self.left_out)}, which the build needs"
            raise StepError(f"{str(error).rstrip('.')}: {cause}") from error

    def _older_targets(self) -> list[Target]:
        plan = self._builds.plan
        planned = {job.target for job in plan.jobs if job.package == self._package}
        # A sibling that is not planned itself is built for the targets of those that need it.
        planned = planned or {target for _, target in plan.cases}
        listed = plan.configurations[self.package].targets
        before = itertools.takewhile(lambda other: other != self._target, listed)
        return [
            each for each in before if each in planned and each.platform == self._target.platform
        ]

    def _runs_on(self) -> list[Target]:
        if self._target != ANY:
            return [self._target]
        return [target for package, target in self._builds.plan.cases if package == self._package]

    def _check_dependencies(self) -> None:
        """Raise if a sibling that the package needs at run time has no wheel to go with it."""
        for sibling, targets in self._dependencies.items():
            lacking = [each for each in targets if not self._builds.node(sibling, each).artifact]
            if lacking and lacking == self._runs_on():
                self._builds.get(sibling, lacking[0], verified=False)

    def _request(self) -> BuildRequest:
        builds, package = self._builds, self._package
        target = host_target() if self._target == ANY else self._target
        # The local builder runs every backend on this machine, whatever it builds for.
        is_local = self._builder.name == "local"
        runs_on = target.on_host() if is_local else target
        siblings = builds.siblings(map(str, package.build_requires), runs_on, building=package)
        for_target = builds.siblings(self._native_among(siblings), target, building=package)
        needs = [] if package.pure else [sibling.name for sibling in self._dependencies]
        needed = builds.siblings(needs, target, building=package)
        self.dependencies = list(needed.wheels.values())
        return BuildRequest(
            package=package,
            target=target,
            options=builds.plan.configurations[package.name].build_options(target),
            root=builds.plan.workspace.root,
            siblings=siblings,
            host_siblings=None if is_local else self._for_host(siblings),
            target_siblings=list(for_target.wheels.values()),
            shipped=shipped_libraries(self.dependencies),
            target_python=configured_python(package.settings, builds.plan.workspace.root, target),
            sdist=builds.sdists[package],
            toolchain=builds.settings.toolchain,
            use_cache=builds.settings.cache,
            check_reproducible=builds.settings.check_reproducible,
            check_unrepaired=self.verify.check_unrepaired,
        )

    def _native_among(self, siblings: Siblings) -> list[str]:
        packages = self._builds.plan.workspace.packages
        return [name for name in siblings.wheels if not (self._package.pure or packages[name].pure)]

    def _for_host(self, siblings: Siblings) -> Siblings:
        """Return wheels for the harness's own Python, which makes the sdist for cibuildwheel."""
        host, packages = host_target(), self._builds.plan.workspace.packages
        wheels = dict(siblings.wheels)
        for name, wheel in siblings.wheels.items():
            if not host.accepts(wheel.name):
                wheels[name] = self._builds.get(packages[name], host, verified=False).path
        return Siblings(siblings.names, wheels, siblings.sources)
