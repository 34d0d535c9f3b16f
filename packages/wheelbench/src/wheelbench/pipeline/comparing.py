"""Compare two sides, each a wheel, a folder of wheels, a project's work tree or a git revision."""

import contextlib
import dataclasses
import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelbench.bench.gate import GateRequest, GateResult, Side, compare_sides, status_of
from wheelbench.bench.suite import Suite, suite_at, suite_of
from wheelbench.errors import UnavailableError, UsageError, suggestion
from wheelbench.pipeline import workloads
from wheelbench.pipeline.building import Builds
from wheelbench.pipeline.options import Options
from wheelbench.pipeline.planning import output_folder, plan_project, words
from wheelbench.pipeline.revisions import Revision, build_revision
from wheelbench.pipeline.steps import Steps
from wheelbench.pipeline.wheels import best_wheels
from wheelbench.process import Task
from wheelbench.results import Commit, Outcome, Progress
from wheelbench.target import Target, host_target
from wheelbench.target.environment import Siblings
from wheelbench.workspace import Package, load_workspace
from wheelbench.workspace.cibw import known_targets, matches
from wheelbench.workspace.output import prepare_output
from wheelbench.workspace.plan import HOST
from wheelbench.workspace.repository import Repository
from wheelbench.workspace.settings import Settings
from wheelbench.workspace.sources import is_project

Wheels = Mapping[str, Path]


class Comparer:
    """The builds and comparisons of one command. The suite is always the work tree's."""

    def __init__(
        self,
        project: Path,
        options: Options,
        suite: Path | None,
        scratch: Path,
        progress: Progress | None,
    ) -> None:
        self.target = _native_target(words(options.targets, "--target"))
        self.steps = Steps.for_options(options, output_folder(project, options), progress)
        self._project, self._scratch = project, scratch
        self._options = dataclasses.replace(options, targets=[str(self.target)])
        self._suite = suite_at(suite) if suite else None
        self._packages = load_workspace(project).packages if is_project(project) else {}
        self._revisions: dict[str, Revision] = {}

    def build(self, commit: Commit) -> Revision:
        """Build a commit, once."""
        if commit.hash not in self._revisions:
            built = build_revision(self._project, commit, self._options, self.steps, self._scratch)
            self._revisions[commit.hash] = built
        return self._revisions[commit.hash]

    def locate(self, side: str) -> Path | Commit:
        """Say what a side is. Wheels come first, where a branch and a folder share a name."""
        path = Path(side)
        if side and (path.is_file() or (not is_project(path) and any(path.glob("*.whl")))):
            return path.resolve()
        repository = Repository.find(self._project)
        if repository and repository.resolve(side):
            return repository.commit(side)
        if side and path.is_dir():
            return path.resolve()
        kinds = "a wheel, a folder, or a git revision of"
        raise UsageError(f"'{side}' is not {kinds} {self._project.resolve()}.")

    def wheels_of(self, side: Path | Commit) -> Wheels:
        """Return a side's wheels by package. Raise UnavailableError if it does not build."""
        if isinstance(side, Commit):
            revision = self.build(side)
            if revision.trouble:
                raise UnavailableError(f"{side}: {revision.trouble}")
            side = revision.wheels
        elif is_project(side):
            side = self._build_work_tree(side)
        if side.is_file() and side.suffix != ".whl":
            raise UsageError(f"{side} is not a wheel.")
        found = best_wheels([side] if side.is_file() else side.rglob("*.whl"), self.target)
        if not found:
            raise UsageError(f"{side} gives no wheel for {self.target}. Choose it with --target.")
        return found

    def compare(
        self,
        base: Wheels,
        head: Wheels,
        threshold: float,
        *,
        only: Sequence[str] = (),
        commit: Commit | None = None,
    ) -> Outcome:
        """Run the gate. `only` names the workloads, where the options are not to."""
        named: list[str] = list(map(canonicalize_name, words(self._options.packages, "--package")))
        for name in set(named).difference(head):
            raise UsageError(f"HEAD has no wheel of '{name}'. {suggestion(name, head)}")
        names = named or list(head)
        packages = [self._packages[name] for name in names if name in self._packages]
        needs = {package.name: workloads.needs(package, self.target) for package in packages}
        requirements = [line for _, lines in needs.values() for line in lines]

        def side(wheels: Wheels) -> Side:
            wanted = [name for name in names if name in wheels] or list(wheels)
            chosen = [(wheels[name], needs[name][0] if name in needs else ()) for name in wanted]
            return Side(chosen, Siblings(frozenset(wheels), wheels, packages))

        request = GateRequest(
            base=side(base),
            head=side(head),
            target=self.target,
            suites=[(suite, only or patterns) for suite, patterns in self._suites(packages)],
            requirements=[*requirements, *self._options.requirements],
            root=self._project.resolve(),
            threshold=threshold,
        )
        outcome = self.pending(" ".join(names))
        outcome = dataclasses.replace(outcome, wheel=head[names[0]].name, runner="native")

        def gate(task: Task) -> Outcome:
            return _judged(task, outcome, compare_sides(task, request), threshold)

        steps = self.steps.about(commit) if commit else self.steps
        limit = max((each.settings.timeout for each in packages), default=Settings.timeout)
        return steps.perform(limit, outcome, gate)

    def pending(self, package: str = "") -> Outcome:
        """Return the outcome of a comparison that has not run."""
        package = package or " ".join(self._options.packages or self._packages) or "wheels"
        return Outcome(step="compare", package=package, target=str(self.target), status="skipped")

    def _build_work_tree(self, project: Path) -> Path:
        out = Path(tempfile.mkdtemp(dir=self._scratch))
        done = len(self.steps.outcomes)
        plan = plan_project(project, self._options, HOST)
        Builds(plan, self.steps, self._options, out).build_all()
        for outcome in self.steps.outcomes[done:]:
            if outcome.status != "passed":
                raise UnavailableError(f"{outcome.package} was not built: {outcome.reason}")
        return out / "wheels"

    def _suites(self, packages: Sequence[Package]) -> list[tuple[Suite, Sequence[str]]]:
        own: dict[Suite, Sequence[str]] = {}
        for package in packages:
            with contextlib.suppress(UnavailableError):
                own[suite_of(package)] = workloads.selection(package, self._options)
        if self._suite:
            return [(self._suite, own.get(self._suite, self._options.workloads))]
        if not own:
            raise UsageError(f"{self._project.resolve()} has no workloads. Name them with --suite.")
        return list(own.items())


@contextlib.contextmanager
def comparing(
    project: Path, options: Options, suite: Path | None, threshold: float, progress: Progress | None
) -> Iterator[Comparer]:
    """Return a comparer, whose wheels last as long as the block."""
    if not (math.isfinite(threshold) and threshold > 0):
        raise UsageError(f"The threshold must be above 0, not {threshold:.0%}.")
    with tempfile.TemporaryDirectory(prefix="wheelbench-", ignore_cleanup_errors=True) as scratch:
        comparer = Comparer(project, options, suite, Path(scratch).resolve(), progress)
        prepare_output(output_folder(project, options))
        yield comparer


def compare(comparer: Comparer, base: str, head: str, threshold: float) -> tuple[Outcome, ...]:
    """Build the sides that need it, and compare them."""
    sides = [comparer.locate(side) for side in (base, head)]
    try:
        old, new = map(comparer.wheels_of, sides)
    except UnavailableError as error:
        failed = dataclasses.replace(comparer.pending(), status="failed", reason=str(error))
        comparer.steps.record(failed)
    else:
        comparer.compare(old, new, threshold)
    return tuple(comparer.steps.outcomes)


def _judged(task: Task, outcome: Outcome, result: GateResult, threshold: float) -> Outcome:
    status, reason = status_of(result, threshold)
    broke = result.interruption or any(each.verdict == "failed" for each in result.comparisons)
    tail = task.last_lines() if broke else ""
    return dataclasses.replace(
        outcome, status=status, reason=reason, comparisons=result.comparisons, log_tail=tail
    )


def _native_target(patterns: Sequence[str]) -> Target:
    if set(patterns) <= {HOST}:
        return host_target()
    native = [target for target in known_targets() if target.platform == host_target().platform]
    found = [target for target in native if any(matches(pattern, target) for pattern in patterns)]
    if host_target() in found or len(found) == 1:
        return host_target() if host_target() in found else found[0]
    hint = suggestion(patterns[0], map(str, native))
    raise UsageError(f"--target must select one target that this machine runs natively. {hint}")
