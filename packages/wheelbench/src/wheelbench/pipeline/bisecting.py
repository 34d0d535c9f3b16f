"""Find the commit that made a workload slower."""

import math

from wheelbench.errors import UnavailableError, UsageError
from wheelbench.pipeline.comparing import Comparer, SideWheels
from wheelbench.pipeline.graph import Details
from wheelbench.process import git, query
from wheelbench.results import Commit, Comparison
from wheelbench.storage import sha256_of
from wheelbench.workspace.repository import Repository


def bisect(comparer: Comparer, good: str, bad: str, threshold: float) -> None:
    """Compare commits, and end with the `bisect` outcome that names one."""
    repository = Repository.required(comparer.scheduler.project, "bisect")
    first, last = repository.commit(good), repository.commit(bad)
    descends = query(["git", "merge-base", "--is-ancestor", first.hash, last.hash], repository.top)
    if descends is None or first == last:
        raise UsageError(f"GOOD, {good}, must be an earlier commit that leads to BAD, {bad}.")
    try:
        _Search(comparer, repository, first).run(last, threshold)
    except UnavailableError as error:
        comparer.conclude("bisect", Details(status="failed", reason=str(error)))


class _Search:
    """Every commit is compared with GOOD, and is bad if it has half of the whole slowdown."""

    def __init__(self, comparer: Comparer, repository: Repository, good: Commit) -> None:
        self._comparer, self._repository = comparer, repository
        self._base = comparer.wheels_of(good)
        self._goods = [good.hash]
        self._untestable: dict[str, Commit] = {}
        self._ratios = {_content(self._base): Comparison("", "same", ratio=1.0)}

    def run(self, bad: Commit, threshold: float) -> None:
        wheels = self._comparer.wheels_of(bad)
        whole = self._comparer.compare(self._base, wheels, threshold, commit=bad)
        slower = [each for each in whole.comparisons if each.verdict == "slower"]
        if not slower:
            raise UnavailableError(f"no workload is slower at {bad}: {whole.reason}")
        worst = self._ratios[_content(wheels)] = max(slower, key=lambda each: each.ratio or 0)
        half, evidence = math.sqrt(worst.ratio or 1), worst
        while commit := self._next(bad):
            found = self._measure(commit, worst, half)
            if found is None:
                self._untestable[commit.hash] = commit
            elif (found.ratio or 1) > half:
                bad, evidence = commit, found
            else:
                self._goods.append(commit.hash)
        suspects = [self._untestable[each] for each in self._candidates(bad) if each != bad.hash]
        change = f"made {worst.name} slower: {(evidence.ratio or 1) - 1:+.1%} against GOOD"
        if suspects:
            names = ", ".join(map(str, [*suspects, bad]))
            reason = f"one of {names} {change}; only the last could be measured"
        else:
            reason = f"{bad.hash} ({bad.subject}) {change}"
        others = [each.name for each in slower if each is not worst]
        notes = [f"also slower at BAD, for --workload: {', '.join(others)}"] if others else []
        details = Details(reason=reason, commit=None if suspects else bad, notes=tuple(notes))
        if evidence is not worst:
            last = self._compare(self._comparer.wheels_of(bad), bad, worst, half, explain=True)
            evidence = last or evidence
        details["comparisons"] = (evidence,)
        self._comparer.conclude("bisect", details, whole.package)

    def _candidates(self, bad: Commit) -> list[str]:
        """Return the commits that may be to blame, first the one that halves them best."""
        arguments = ["rev-list", "--bisect-all", bad.hash, "--not", *self._goods]
        return [line.split()[0] for line in git(self._repository.top, *arguments).splitlines()]

    def _next(self, bad: Commit) -> Commit | None:
        left = (each for each in self._candidates(bad) if each not in (bad.hash, *self._untestable))
        return next(map(self._repository.commit, left), None)

    def _measure(self, commit: Commit, workload: Comparison, half: float) -> Comparison | None:
        try:
            wheels = self._comparer.wheels_of(commit)
        except UnavailableError:
            return None
        if (content := _content(wheels)) not in self._ratios:
            found = self._compare(wheels, commit, workload, half, explain=False)
            if not found:
                return None
            self._ratios[content] = found
        return self._ratios[content]

    def _compare(
        self, wheels: SideWheels, commit: Commit, workload: Comparison, half: float, explain: bool
    ) -> Comparison | None:
        only, threshold = [workload.test], (half - 1) / (2 if explain else 1)
        outcome = self._comparer.compare(
            self._base, wheels, threshold, only=only, commit=commit, explain=explain
        )
        return next((e for e in outcome.comparisons if e.test in only and e.ratio), None)


def _content(wheels: SideWheels) -> tuple[str, ...]:
    """Commits that give the same wheels need no second measurement."""
    return tuple(sorted(map(sha256_of, wheels.values())))
