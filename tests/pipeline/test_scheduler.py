"""The scheduler, on nodes that only say when they run."""

import ast
import threading
import time
from pathlib import Path

import pytest

import wheelbench
from wheelbench import Commit, Comparison, Options, UsageError
from wheelbench.errors import MissingToolError, StepError, UnavailableError
from wheelbench.importing import IMPORT_LOCK
from wheelbench.pipeline.graph import Details, Node
from wheelbench.pipeline.scheduler import Scheduler
from wheelbench.results.checks import all_checks


class Heard:
    def __init__(self):
        self.events = []

    def started(self, step, activity):
        self.events.append(f"+{step.package}")

    def finished(self, outcome):
        self.events.append(f"-{outcome.package}")


@pytest.fixture
def heard():
    return Heard()


@pytest.fixture
def run(tmp_path, heard):
    def run(*nodes, commit=None, in_history=False, **options):
        options = Options(**{"jobs": 2, "out": tmp_path / "out", **options})
        with Scheduler(tmp_path, options, heard, in_history) as scheduler:
            return {each.package: each for each in scheduler.run(nodes, commit)}

    return run


def node(name, step="build", needs=(), work=lambda task: Details(), *, alone=False, limit=60):
    made = Node(step, name, "any", work, limit)
    made.needs += needs
    made.alone = alone
    return made


def raising(error):
    def work(*_):
        raise error

    return work


def pause(task):
    time.sleep(0.1)
    return Details()


def most_at_once(events):
    steps = [1 if event[0] == "+" else -1 for event in events]
    return max(sum(steps[:end]) for end in range(len(steps)))


def test_a_node_starts_once_and_after_all_of_its_needs(run, heard):
    slow, quick = node("slow", work=pause), node("quick")
    last = node("last", needs=[quick, slow, slow])
    run(last, quick, last, jobs=4)
    assert heard.events[-3:] == ["-slow", "+last", "-last"]
    assert len(heard.events) == 6


def test_a_wheel_is_tested_while_another_is_still_being_built(run):
    tested = threading.Event()
    slow = node("slow", work=lambda task: Details(reason=str(tested.wait(20))))
    test = node("test", "test", [node("quick")], lambda task: tested.set() or Details())
    assert run(slow, test)["slow"].reason == "True"


def test_with_one_worker_a_wheel_is_judged_before_the_next_is_built(run):
    first, second = node("first"), node("second")
    verify = node("verify", "verify", [first])
    first.followers.append(verify)
    test = node("test", "test", [verify])
    old = node("old", "old-cpu", [test])
    assert list(run(first, second, old, jobs=1)) == ["first", "verify", "test", "second", "old"]


def test_no_more_nodes_run_at_once_than_there_are_jobs(run, heard):
    run(*(node(name, work=pause) for name in "abcde"), jobs=3)
    assert most_at_once(heard.events) == 3


def test_benchmarks_run_alone_and_last(run, heard):
    benches = [node(name, "bench", work=pause, alone=True) for name in "xy"]
    after = node("after", "test", [benches[0]])
    run(*benches, after, node("a", work=pause), node("b", "old-cpu", work=pause), jobs=4)
    assert heard.events[4:] == ["+x", "-x", "+after", "-after", "+y", "-y"]


def test_nothing_starts_beside_a_benchmark(run, heard):
    run(*(node(name, "bench", work=pause, alone=True) for name in "xyz"), jobs=4)
    assert most_at_once(heard.events) == 1


def test_a_need_that_shows_only_late_joins_the_graph(run):
    sibling, test = node("sibling"), node("test", "test")
    test.prepare = lambda: sibling.require() or Details(reason=sibling.outcome.status)
    assert [(name, each.reason) for name, each in run(test).items()] == [
        ("sibling", ""),
        ("test", "passed"),
    ]


def test_each_ending_has_its_status_and_the_other_results_are_kept(run):
    errors = {
        "failed": StepError("no"),
        "disk": OSError("full"),
        "lacking": UnavailableError("qemu is missing", "apt install qemu"),
        "tool": MissingToolError("no cc"),
        "bug": KeyError("x"),
    }
    early, unready = node("early"), node("unready")
    early.prepare, unready.prepare = raising(ValueError("x")), raising(UnavailableError("later"))
    nodes = [node(name, work=raising(error)) for name, error in errors.items()]
    found = run(*nodes, early, unready, node("fine"))
    assert {name: (each.status, each.missing_tool) for name, each in found.items()} == {
        **dict.fromkeys(["failed", "disk", "bug", "early"], ("failed", False)),
        **dict.fromkeys(["lacking", "unready"], ("skipped", False)),
        "tool": ("skipped", True),
        "fine": ("passed", False),
    }
    assert found["lacking"].reason == "qemu is missing. Install it with `apt install qemu`."
    assert "KeyError: 'x'" in found["bug"].log.read_text()
    assert "ValueError: x" in found["early"].log.read_text()


def test_bad_usage_ends_the_command_and_its_other_steps(run):
    def endless(task):
        task.call("waiting", threading.Event().wait)

    with pytest.raises(UsageError):
        run(node("a", work=endless, limit=600), node("b", work=raising(UsageError("wrong"))))


@pytest.mark.parametrize(("limit", "timeout"), [(0.1, None), (600, 0.1)])
def test_work_within_this_process_has_a_time_limit_too(run, limit, timeout):
    def verify(task):
        task.call("verifying", lambda: time.sleep(5))
        return Details()

    outcome = run(node("a", "verify", work=verify, limit=limit), timeout=timeout)["a"]
    assert outcome.status == "failed"
    assert "verifying passed the step's time limit of 0.1 s" in outcome.reason


def test_a_past_commit_has_its_own_logs_and_fails_nothing(run, tmp_path):
    commit = Commit("0123456789", "Old", 0, 1)
    broken = node("a", work=raising(StepError("no")))
    [outcome] = run(broken, commit=commit, in_history=True).values()
    assert (outcome.status, outcome.reason, outcome.commit) == ("skipped", "no", commit)
    assert outcome.log == tmp_path / "out/logs/01234567/a/any/build.log"


def test_a_follower_runs_although_nothing_needs_it_and_may_revise_its_leader(run):
    first, second = node("a"), node("a", work=lambda task: Details(status="failed"))
    second.revises = first
    first.followers.append(second)
    assert run(first)["a"].status == "failed"


def test_each_run_returns_its_own_outcomes_and_the_scheduler_keeps_the_latest_of_all(tmp_path):
    first, second = node("a"), node("b")
    second.revises = first
    with Scheduler(tmp_path, Options(), None) as scheduler:
        scheduler.run([node("earlier")])
        assert [each.package for each in scheduler.run([first])] == ["a"]
        scheduler.run([second])
    assert [each.package for each in scheduler.outcomes] == ["earlier", "b"]


def test_a_failed_step_keeps_what_was_known_its_notes_and_the_end_of_its_log(run):
    def work(task):
        task.note("mind this")
        raise StepError("no")

    failing = node("a", work=work)
    failing.known = Details(wheel="a.whl")
    outcome = run(failing)["a"]
    assert (outcome.wheel, outcome.notes) == ("a.whl", ("mind this",))
    assert outcome.log_tail == "note: mind this"


def test_in_history_a_slower_commit_has_passed_and_only_a_failed_search_fails(run):
    slower = Details(status="failed", comparisons=(Comparison("w", "slower", ratio=2.0),))
    nodes = node("a", "compare", work=slower), node("b", "bisect", work=Details(status="failed"))
    assert [each.status for each in run(*nodes, in_history=True).values()] == ["passed", "failed"]


def test_a_step_over_many_packages_has_a_log(run):
    [outcome] = run(node(" ".join(f"package-{n}" for n in range(50)), "compare")).values()
    assert outcome.log.read_text() == "passed: \n"


def test_a_waiver_that_a_worker_looks_up_waits_for_other_imports():
    all_checks()
    with IMPORT_LOCK:
        worker = threading.Thread(target=all_checks)
        worker.start()
        worker.join(0.3)
        assert worker.is_alive()
    worker.join()


def test_steps_import_the_harness_late_only_under_the_lock():
    """These layers run in the workers' threads."""
    source = Path(wheelbench.__file__).parent
    unguarded = []
    for layer in "build", "testing", "bench", "target", "process", "workspace":
        for path in source.glob(f"{layer}/**/*.py"):
            tree = ast.parse(path.read_bytes())
            for function in (each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef)):
                late = [each for each in function.body if isinstance(each, ast.ImportFrom)]
                unguarded += (each.module for each in late if "wheelbench" in each.module)
    assert unguarded == []
