"""Compare two sides, each some wheels, a release, a project's work tree or a git revision."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.tags import platform_tags
from packaging.utils import canonicalize_name

from wheelbench.bench.acceptance import Acceptance, parse_acceptance, trailers_in
from wheelbench.bench.comparison import GateRequest, compare_sides, status_of
from wheelbench.bench.gate import Thresholds
from wheelbench.bench.sides import Side
from wheelbench.bench.suite import Suite, suite_at, suite_of
from wheelbench.errors import UnavailableError, UsageError, suggestion
from wheelbench.index.releases import Released, Releases, is_pin
from wheelbench.pipeline.graph import Details, Node
from wheelbench.pipeline.options import part_of
from wheelbench.pipeline.planning import words
from wheelbench.pipeline.revisions import Revision, build_commit, build_tree
from wheelbench.pipeline.scheduler import Scheduler
from wheelbench.pipeline.stages.bench import BenchSettings, workload_requirements
from wheelbench.pipeline.stages.wheels import best_wheels
from wheelbench.process import Task
from wheelbench.process.excerpt import excerpt
from wheelbench.results import Commit, Outcome, Step
from wheelbench.storage import copy_into
from wheelbench.target import Target, host_target
from wheelbench.target.environment import Siblings
from wheelbench.workspace import Package, load_workspace
from wheelbench.workspace.cibw import known_targets, matches
from wheelbench.workspace.plan import HOST
from wheelbench.workspace.repository import Repository
from wheelbench.workspace.settings import Settings
from wheelbench.workspace.sources import is_project

SideWheels = Mapping[str, Path]
PROFILES = "profiles"


class Comparer:
    """The builds and comparisons of one command. The suite is always the work tree's."""

    def __init__(self, scheduler: Scheduler, suite: Path | str | None) -> None:
        self.scheduler = scheduler
        project, options = scheduler.project, scheduler.options
        self._target = _one_target(words(options.targets, "--target"), options.instructions)
        self._project = project
        self._options = dataclasses.replace(options, targets=[str(self._target)])
        self._suite = None if suite is None else suite_at(Path(suite))
        self._packages = load_workspace(project).packages if is_project(project) else {}
        self._remarks: list[str] = []
        self._revisions: dict[str, Revision] = {}

    def locate(self, side: str) -> Path | Commit:
        """Say what a side is. Wheels come first, where a branch and a folder share a name."""
        path = Path(side)
        if side and (path.is_file() or (not is_project(path) and any(path.glob("*.whl")))):
            return path.resolve()
        if is_pin(side):
            return self._download(side)
        repository = Repository.find(self._project)
        if repository and repository.resolve(side):
            return repository.commit(side)
        if side and path.is_dir():
            return path.resolve()
        kinds = "a wheel, a folder, NAME==VERSION, or a git revision of"
        raise UsageError(f"'{side}' is not {kinds} {self._project.resolve()}.")

    def wheels_of(self, side: Path | Commit) -> SideWheels:
        """Return a side's wheels by package. Raise UnavailableError if it does not build."""
        if isinstance(side, Commit) or is_project(side):
            revision = self._build(side)
            if revision.problem:
                where = f"{side}: " if isinstance(side, Commit) else ""
                raise UnavailableError(where + revision.problem)
            side = revision.wheels
        if side.is_file() and side.suffix != ".whl":
            raise UsageError(f"{side} is not a wheel.")
        found = best_wheels([side] if side.is_file() else side.rglob("*.whl"), self._target)
        if not found:
            raise UsageError(f"{side} gives no wheel for {self._target}. Choose it with --target.")
        return found

    def compare(
        self,
        base: SideWheels,
        head: SideWheels,
        threshold: float,
        *,
        only: Sequence[str] = (),
        commit: Commit | None = None,
        acceptances: Sequence[Acceptance] = (),
        explain: bool = True,
    ) -> Outcome:
        """Run the gate. `only` names the workloads, where the options are not to.

        Of a past `commit`, memory is not judged.
        """
        named: list[str] = list(map(canonicalize_name, words(self._options.packages, "--package")))
        for name in set(named).difference(head):
            raise UsageError(f"HEAD has no wheel of '{name}'. {suggestion(name, head)}")
        names = named or list(head)
        packages = [self._packages[name] for name in names if name in self._packages]
        needs = {package.name: workload_requirements(package, self._target) for package in packages}
        requirements = [line for _, lines in needs.values() for line in lines]

        def side(wheels: SideWheels) -> Side:
            wanted = [name for name in names if name in wheels] or list(wheels)
            chosen = {wheels[name]: needs[name][0] if name in needs else () for name in wanted}
            return Side(chosen, Siblings(frozenset(wheels), wheels, [*self._packages.values()]))

        request = GateRequest(
            base=side(base),
            head=side(head),
            target=self._target,
            suites=[(suite, only or patterns) for suite, patterns in self._suites(packages)],
            requirements=[*requirements, *self._options.requirements],
            root=self._project.resolve(),
            thresholds=Thresholds(threshold, self._options.memory_threshold),
            instructions=self._options.instructions,
            acceptances=acceptances,
            symbols=self._symbols([*base.values(), *head.values()]),
            profiles=self.scheduler.out / PROFILES / str(commit or "") if explain else None,
            with_memory=commit is None and self._target.is_native,
        )

        def gate(task: Task) -> Details:
            for remark in self._remarks:
                task.note(remark)
            result = compare_sides(task, request)
            status, reason = status_of(result, threshold)
            broke = result.interruption or any(c.verdict == "failed" for c in result.comparisons)
            details = Details(status=status, reason=reason, comparisons=result.comparisons)
            own = "" if result.interruption else excerpt(result.failure)
            log_tail = (own or task.excerpt()) if broke else ""
            return details | Details(log_tail=log_tail, runner=result.runner)

        limit = max((each.settings.timeout for each in packages), default=Settings.timeout)
        node = Node("compare", " ".join(names), self._target, gate, limit)
        node.known = Details(wheel=head[names[0]].name, runner="native")
        return self.scheduler.run([node], commit)[0]

    def conclude(self, step: Step, details: Details, package: str = "") -> None:
        """End the command with an outcome that takes no work."""
        package = package or " ".join(self._options.packages or self._packages) or "wheels"
        self.scheduler.run([Node(step, package, self._target, details)])

    def acceptances(self, base: Path | Commit, head: Path | Commit) -> list[Acceptance]:
        """Return what the options accept, and the commits that HEAD has and BASE lacks."""
        found = [parse_acceptance(text, "--accept") for text in self._options.accepted]
        repository = Repository.find(head if isinstance(head, Path) else self._project)
        if (
            repository
            and isinstance(base, Commit)
            and (isinstance(head, Commit) or is_project(head))
        ):
            tip = head.hash if isinstance(head, Commit) else "HEAD"
            for commit, message in repository.messages(base.hash, tip).items():
                origin = f"Accept-Slowdown in the commit {commit[:8]}"
                for text in trailers_in(message):
                    try:
                        found.append(parse_acceptance(text, origin))
                    except UsageError as error:  # A past commit cannot be corrected.
                        self._remarks.append(str(error))
        return found

    def _symbols(self, wheels: Sequence[Path]) -> list[Path]:
        """Return the folders in which builds have kept the symbols of wheels with these names."""
        outputs = dict.fromkeys([*(wheel.parent.parent for wheel in wheels), self.scheduler.out])
        return [out / "symbols" / wheel.stem for out in outputs for wheel in wheels]

    def _download(self, pin: str) -> Path:
        """Fetch the wheel that an installer would choose for the target."""
        target = self._target
        # The C library of an emulated system is not known here, so any wheel for its CPU will do.
        platforms = list(platform_tags()) if target.is_native else []

        def rank(wheel: Released) -> tuple[bool, bool, int]:
            own = wheel.name.platforms
            places = [platforms.index(each) for each in own if each in platforms]
            return "any" in own, f"-{target.python}-" not in wheel.name.text, min(places or [0])

        with Releases() as releases:
            fitting = [
                each
                for each in releases.named(pin)
                if target.accepts(each.name.text)
                and not (platforms and {"any", *platforms}.isdisjoint(each.name.platforms))
            ]
            if not fitting:
                raise UsageError(f"{pin} has no wheel for {target} on this machine.")
            folder = Path(tempfile.mkdtemp(dir=self.scheduler.scratch))
            return copy_into(releases.path_of(min(fitting, key=rank)), folder)

    def _build(self, side: Path | Commit) -> Revision:
        if isinstance(side, Path):
            return build_tree(self.scheduler, side, self._options)
        if side.hash not in self._revisions:
            self._revisions[side.hash] = build_commit(self.scheduler, self._options, side)
        return self._revisions[side.hash]

    def _suites(self, packages: Sequence[Package]) -> list[tuple[Suite, Sequence[str]]]:
        own: dict[Suite, Sequence[str]] = {}
        for package in packages:
            with contextlib.suppress(UnavailableError):
                own[suite_of(package)] = part_of(self._options, BenchSettings).selection(package)
        if self._suite:
            return [(self._suite, own.get(self._suite, self._options.workloads))]
        if not own:
            raise UsageError(f"{self._project.resolve()} has no workloads. Name them with --suite.")
        return list(own.items())


def compare(comparer: Comparer, base: str, head: str, threshold: float) -> None:
    """Build the sides that need it, and compare them."""
    sides = [comparer.locate(side) for side in (base, head)]
    acceptances = comparer.acceptances(*sides)
    try:
        old, new = map(comparer.wheels_of, sides)
    except UnavailableError as error:
        comparer.conclude("compare", Details(status="failed", reason=str(error)))
    else:
        comparer.compare(old, new, threshold, acceptances=acceptances)


def _one_target(patterns: Sequence[str], may_emulate: bool) -> Target:
    host = host_target()
    if set(patterns) <= {HOST}:
        return host
    usable = [each for each in known_targets() if may_emulate or each.platform == host.platform]
    found = [target for target in usable if any(matches(pattern, target) for pattern in patterns)]
    if host in found or len(found) == 1:
        return host if host in found else found[0]
    hint = suggestion(patterns[0], map(str, usable))
    kind = "" if may_emulate else " that this machine runs natively, or with --instructions any"
    raise UsageError(f"--target must select one target{kind}. {hint}")
