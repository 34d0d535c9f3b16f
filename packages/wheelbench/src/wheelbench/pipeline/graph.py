"""The steps of a command, as nodes that wait for each other."""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypedDict

from wheelbench.process import Task
from wheelbench.results import (
    Commit,
    Comparison,
    Finding,
    Hardware,
    Measurement,
    Outcome,
    Status,
    Step,
)
from wheelbench.workspace.settings import Settings

# A wheel that exists is judged before another is built. Emulation, which is slow, comes last.
_URGENCY: dict[Step, int] = {"verify": 0, "test": 1, "build": 2}


class Details(TypedDict, total=False):
    """The fields of an `Outcome` that a step fills in. Its status is `passed` unless it says."""

    status: Status
    reason: str
    findings: tuple[Finding, ...]
    measurements: tuple[Measurement, ...]
    comparisons: tuple[Comparison, ...]
    selection: tuple[str, ...]
    new_reference: str
    hardware: Hardware
    commit: Commit | None
    started: float
    python: str | None
    wheel: str
    wheel_sha256: str
    wheel_size: int
    builder: str | None
    runner: str
    cached: bool
    notes: tuple[str, ...]
    log_tail: str


# What a step does, in a worker's thread.
Action = Callable[[Task], Details]


class Node:
    """One step for one package on one target. `known` goes into its outcome, however it ends.

    It does `work`, unless a subclass prepares some once its needs have ended.
    `followers` join the graph when it ends. Its outcome replaces that of a node that it `revises`.
    """

    alone = False
    revises: "Node | None" = None

    def __init__(
        self,
        step: Step,
        package: str,
        target: object,
        work: Action | Details | None = None,
        limit: float = Settings.timeout,
    ) -> None:
        self._work = work
        self.step, self.package, self.target, self.limit = step, package, str(target), limit
        self.needs: list[Node] = []
        self.followers: list[Node] = []
        self.known: Details = {}
        self.ended = False
        self.outcome: Outcome | None = None

    def prepare(self) -> Action | Details | None:
        """Return what to do, or how the step ends with no work, or None if it has no outcome.

        It is called once all needs have ended, in the scheduler's thread. UnavailableError skips
        the step. UnmetNeedError adds a need, after which it is called again.
        """
        return self._work

    def require(self) -> None:
        """Have the node that is being prepared wait for this one, unless it has ended."""
        if not self.ended:
            raise UnmetNeedError(self)


class UnmetNeedError(Exception):
    """A need that no source declares, such as a sibling that only a wheel's metadata names."""

    def __init__(self, need: Node) -> None:
        self.need = need


class Graph:
    """Hands out the nodes whose needs have ended. Unlike graphlib's, it can grow as it runs."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self._unmet: dict[Node, set[Node]] = {}
        self._dependents: dict[Node, list[Node]] = defaultdict(list)
        self._ready: list[tuple[bool, int, int, Node]] = []
        self._arrivals = itertools.count()
        for node in nodes:
            self._add(node)

    def take(self, *, idle: bool) -> Node | None:
        """Return the most urgent ready node.

        One that runs alone is last in line and waits for an `idle` machine, so none can join it.
        """
        if self._ready and (idle or not self._ready[0][-1].alone):
            return heapq.heappop(self._ready)[-1]
        return None

    def wait(self, node: Node, needs: Iterable[Node]) -> None:
        """Hold a node back until these have ended, and add those that are new."""
        unmet = [need for need in dict.fromkeys(needs) if not need.ended]
        self._unmet[node] = set(unmet)
        for need in unmet:
            self._dependents[need].append(node)
            self._add(need)
        self._release(node)

    def end(self, node: Node) -> None:
        """Add a node's followers, and release the nodes that waited only for it."""
        node.ended = True
        for follower in node.followers:
            self._add(follower)
        for dependent in self._dependents.pop(node, ()):
            self._unmet[dependent].remove(node)
            self._release(dependent)

    def _add(self, node: Node) -> None:
        if not node.ended and node not in self._unmet:
            self.wait(node, node.needs)

    def _release(self, node: Node) -> None:
        if not self._unmet[node]:
            urgency = _URGENCY.get(node.step, len(_URGENCY))
            heapq.heappush(self._ready, (node.alone, urgency, next(self._arrivals), node))
