"""Drive a suite's workloads in a process of the environment that holds the wheel."""

import contextlib
import math
import shutil
import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from wheelbench.bench.suite import Suite
from wheelbench.process import CommandError, Conversation, Task
from wheelbench.results import Status
from wheelbench.results.metrics import SECONDS
from wheelbench.storage import payload, tools_folder
from wheelbench.target.environment import Environment

PAYLOAD = payload("bench")
# A module of the payload, a class in it, and that one's arguments.
Watcher = tuple[str | bool, ...]
# Each distribution that a probe imports, with its packages. Compiling them takes over a second.
_TOOLS = {
    "iniconfig": ["iniconfig"],
    "packaging": ["packaging"],
    "pluggy": ["pluggy"],
    "pygments": ["pygments"],
    "pytest": ["pytest", "_pytest"],
    "pytest-benchmark": ["pytest_benchmark"],
}


@dataclass(frozen=True)
class Ready:
    """A workload is set up. These are its own limits on how it is sampled.

    It is `batched` unless something untimed precedes each call. `calls` is the size of a sample.
    At 0 the harness chooses one, which lasts `least_wall`, and `least_reading` by its own timer.
    """

    declared: Mapping[str, Any]
    batched: bool = True
    calls: int = 0
    least_rounds: int = 1
    most_rounds: float = math.inf
    most_seconds: float = math.inf
    least_wall: float = 0.0
    least_reading: float = 0.0

    @property
    def is_timed(self) -> bool:
        """Whether its figure is the time of its call."""
        metric = self.declared.get("metric", SECONDS.name)
        return bool(metric == SECONDS.name) and "value" not in self.declared


@dataclass(frozen=True)
class Sample:
    """Seconds: by the workload's timer, in all, and of CPU time on its thread and elsewhere.

    `seen` is the report of a watcher.
    """

    seconds: float
    wall: float
    own: float
    others: float
    seen: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_single_threaded(self) -> bool:
        """Whether no other thread or process had a share in the work."""
        return self.others <= 0.1 * self.own + 1e-5


@dataclass(frozen=True)
class Ended:
    """How a workload ended, or a file that could not be read.

    `result` is a hash of what it returned and a few words on it, if a variable asked for that.
    """

    status: Status
    reason: str = ""
    details: str = ""
    name: str = ""
    declared: Mapping[str, Any] = field(default_factory=dict)
    samples: Sequence[Any] = ()
    locations: Sequence[tuple[str, int]] = ()
    parameters: object = None
    result: Sequence[str] | None = None

    @property
    def figure(self) -> float | None:
        """The value that it declares, or else the median of its samples, if that is a number."""
        value = self.declared.get("value")
        values = self.samples if value is None else [value]
        return statistics.median(values) if values and all(map(is_number, values)) else None


def is_number(value: Any) -> bool:
    """Whether a workload's figure can be worked with."""
    return type(value) in (int, float) and math.isfinite(value)


@dataclass(frozen=True)
class Listing:
    """Each workload's short name by its id, and the files that failed or were skipped whole."""

    workloads: Mapping[str, str]
    uncollected: Sequence[Ended]


def ids_by_name(*listings: Listing) -> dict[str, str]:
    """Name each workload without its file, unless another file has one of the same name."""
    names = {key: name for listing in listings for key, name in listing.workloads.items()}
    uses = Counter(names.values())
    return {name if uses[name] == 1 else key: key for key, name in names.items()}


class Probe:
    """One process. Call `listing` and `choose`, then open and `finish` each chosen workload."""

    def __init__(self, task: Task, conversation: Conversation) -> None:
        self._task, self._conversation = task, conversation
        self.pid, self.is_alive = conversation.pid, True

    def listing(self) -> Listing:
        """Wait until the suite has been collected."""
        answer = self._answer()
        if isinstance(answer, Ended):
            return Listing({}, [answer])
        return Listing(answer["workloads"], [Ended(**each) for each in answer["uncollected"]])

    def choose(self, ids: Sequence[str]) -> None:
        """Say which workloads will be opened, in this order."""
        self._conversation.send(run=ids)

    def begin_opening(self) -> None:
        """Let the next workload set itself up. `opened` waits for that."""
        self._conversation.send(open=True)

    def opened(self) -> Ready | Ended:
        """Wait until the workload can be sampled, or has ended without that."""
        answer = self._answer()
        if not isinstance(answer, Ended):
            return Ready(**answer)
        if answer.status == "passed":
            return Ended("skipped", "it does not call the benchmark fixture")
        return answer

    def sample(
        self, loops: int, *, count: bool = False, watch: Watcher = (), cold: bool = False
    ) -> Sample | Ended:
        """Call the workload so many times. Marks for a `count`, or a watcher, replace the clock.

        No warm-up precedes a first sample that is `cold`.
        """
        self._conversation.send(loops=loops, count=count, watch=watch, cold=cold)
        answer = self._answer()
        return answer if isinstance(answer, Ended) else Sample(**answer)

    def finish(self, *, measure: bool = False) -> Ended:
        """Let the workload go on to its end. With `measure`, its own tool takes the samples."""
        self._conversation.send(measure=measure)
        answer = self._answer()
        assert isinstance(answer, Ended)
        return answer

    def _answer(self) -> dict[str, Any] | Ended:
        try:
            answer = self._conversation.receive()
        except CommandError as error:
            self.is_alive = False
            return Ended("failed", str(error), self._task.excerpt())
        if answer.get("details"):
            self._task.write(answer["details"])
        return Ended(**answer) if "status" in answer else answer


@contextlib.contextmanager
def start_probe(
    environment: Environment,
    suite: Suite,
    variables: Mapping[str, str] | None = None,
    wrapper: Sequence[str] = (),
) -> Iterator[Probe]:
    """Start a probe, with more variables, under a wrapping command."""
    # The suite's own folder stays as it is: no bytecode, and nothing that a workload writes.
    task, home = environment.task, environment.folder.with_name("probe")
    bytecode = tools_folder() / "bytecode"  # Kept, so that the standard library is compiled once.
    if not home.exists():
        own = bytecode.joinpath(*home.parent.parts[1:])
        task.defer(lambda: shutil.rmtree(own, ignore_errors=True))
        _share_bytecode(environment, bytecode)
        shutil.copytree(PAYLOAD, home / "payload", ignore=shutil.ignore_patterns("__pycache__"))
    all_variables = {
        **environment.variables,
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(bytecode),
        "PYTHONSAFEPATH": "",
        **(variables or {}),
    }
    script = home / "payload" / f"probe_{suite.tool}.py"
    command = [*wrapper, str(environment.python), str(script), str(suite.path)]
    with task.converse("the suite", command, cwd=home, variables=all_variables) as conversation:
        yield Probe(task, conversation)


def _share_bytecode(environment: Environment, bytecode: Path) -> None:
    """Link the tools' folders of bytecode to lasting ones. Python checks each file's date."""
    site = environment.site_packages
    own = bytecode.joinpath(*site.parts[1:])
    for info in site.glob("*.dist-info"):
        name = canonicalize_name(info.name.partition("-")[0])
        for package in () if name in environment.siblings.names else _TOOLS.get(name, ()):
            shared = bytecode / "shared" / info.stem / package
            with contextlib.suppress(OSError):  # Windows may allow no links.
                shared.mkdir(parents=True, exist_ok=True)
                own.mkdir(parents=True, exist_ok=True)
                (own / package).symlink_to(shared, target_is_directory=True)
