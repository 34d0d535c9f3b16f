"""A workload's own timer and limits hold in `compare` and `bench`."""

import pytest

import measured
from forge import Draft
from samples import write

# Each fails if it is called otherwise than its own tool would call it.
LIMITED = """
import gc, itertools, pytest

# Both sides read the same from this timer, so the gate settles each at its first look.
clock = itertools.count(1).__next__
pytestmark = pytest.mark.benchmark(timer=clock)

def test_rounds(benchmark):
    events = []
    def setup():
        events.append("setup")
        return [len(events)], {}
    def call(number):
        events.append("call")
        return number
    def teardown(number):
        events.append("teardown")
    assert benchmark.pedantic(call, setup=setup, teardown=teardown, rounds=3, warmup_rounds=2) == 13
    assert events == ["setup", "call", "teardown"] * 5
    assert benchmark.stats["rounds"] == 3

def test_iterations(benchmark):
    left = list(range(7 * 4 + 1))  # pytest-benchmark makes one more call, for the result.
    assert benchmark.pedantic(left.pop, rounds=7, iterations=4) == 0

def test_once(benchmark):
    benchmark.pedantic([1].pop)

@pytest.mark.benchmark(timer=clock, disable_gc=True, max_time=0.01)
def test_no_gc(benchmark):
    states = [0, 0]
    def call():
        states[gc.isenabled()] += 1
        sum(range(20_000), clock())
    benchmark(call)
    assert states[True] <= 1  # The call for the result need not be timed.
"""
# The clock stands still but for what the workload adds, so its figures are exact.
OWN_TIMER = """
import demo, pytest

now = 0.0
def clock():
    global now
    now += 1e-9
    return now

def work():
    global now
    now += 0.5 if demo.work() else 0.125

@pytest.mark.benchmark(timer=clock, max_time=0.01)
def test_timer(benchmark):
    benchmark(work)

@pytest.mark.benchmark(timer=clock)
def test_pedantic_timer(benchmark):
    benchmark.pedantic(work, rounds=2, iterations=3)

@pytest.mark.benchmark(timer=lambda: 1.0)
def test_stopped_timer(benchmark):
    benchmark.pedantic(work)
"""
ASV = """
import demo, gc

now = 0.0

class Limited:
    number, repeat, warmup_time = 2, 3, 0
    timer = staticmethod(lambda: now)
    left = list(range(6))

    def time_it(self):
        global now
        assert not gc.isenabled()
        self.left.pop()
        now += 0.5 if demo.work() else 0.125

class Prepared(Limited):
    left = list(range(6))

    def setup(self):
        self.fresh = [1]

    def time_it(self):
        self.fresh.pop()
        super().time_it()
"""


def compared(cli, folder, files):
    write(folder / "suite", files)
    sides = [
        Draft("demo", files={"demo/__init__.py": measured.module(steps)}).write(folder / str(steps))
        for steps in (1, 2)
    ]
    ran = cli("compare", *sides, "--suite", "suite", "--threshold", "250", "--format", "json")
    found = ran.one("compare")["comparisons"]
    assert {each["verdict"] for each in found if each["metric"] == "bytes"} == {"same"}
    return {each["name"]: each for each in found if each["metric"] == "seconds"}


def times(comparison):
    return comparison["verdict"], comparison["base_seconds"], comparison["head_seconds"]


FOUR_TIMES = "slower", pytest.approx(0.125), pytest.approx(0.5)


def test_the_gate_obeys_pytest_benchmarks_options(tmp_path, cli):
    found = compared(cli, tmp_path, {"test_limited.py": LIMITED, "test_timer.py": OWN_TIMER})
    assert times(found.pop("test_timer")) == FOUR_TIMES
    assert times(found.pop("test_pedantic_timer")) == FOUR_TIMES
    stopped = found.pop("test_stopped_timer")
    assert (stopped["verdict"], stopped["ratio"]) == ("inconclusive", None)
    assert [(each["verdict"], each["reason"]) for each in found.values()] == [("same", "")] * 4


def test_the_gate_obeys_asvs_attributes(tmp_path, cli):
    found = compared(cli, tmp_path, {"limited.py": ASV})
    assert list(map(times, found.values())) == [FOUR_TIMES] * 2


def test_bench_obeys_them(tmp_path, cli):
    write(measured.project(tmp_path, suite=LIMITED), {"speed/test_timer.py": OWN_TIMER})
    outcome = cli("bench", "--format", "json", expect=0).one("bench")
    found = {each["name"]: each for each in outcome["measurements"]}
    assert [found[f"test_{name}"]["samples"] for name in ("rounds", "iterations")] == [3, 7]
    assert found["test_timer"]["median"] == pytest.approx(0.5)
