"""The gate's method, on probes whose times are made up."""

import contextlib
import itertools
import math
import os
import random
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from wheelbench.bench.gate import Thresholds, run_gate
from wheelbench.bench.probe import Ended, Listing, Ready, Sample
from wheelbench.bench.sampler import Pair, TimeSampler
from wheelbench.bench.suite import Suite
from wheelbench.errors import StepError
from wheelbench.process import Task

FREE = Ready({}, least_rounds=5)


class Scripted:
    """A probe whose calls take `cost()` seconds, on its own thread and `others` times elsewhere."""

    is_alive = True

    def __init__(self, cost=lambda: 0.001, names=("work",), pid=2**31 - 1, others=0):
        self.cost, self.names, self.pid, self.others = cost, names, pid, others

    def listing(self):
        return Listing({name: name for name in self.names}, [])

    def choose(self, _):
        pass

    def begin_opening(self):
        pass

    def opened(self):
        return FREE

    def sample(self, loops):
        seconds = loops * self.cost()
        return Sample(seconds, seconds, seconds, seconds * self.others)

    def finish(self, **_):
        return Ended("passed")


class Replay:
    """A sampler that gives these log ratios in turn, and then reaches the time limit."""

    metric = "seconds"

    def __init__(self, log_ratios):
        self.left = iter(log_ratios)

    def variables(self):
        return {}

    def sample(self, *_):
        for log_ratio in self.left:
            return Pair(log_ratio, (1, math.exp(log_ratio)))
        raise StepError("time is up")


def time_sampler():
    """Its clock lets a pair have 250 rounds."""
    return TimeSampler(random.Random(1), itertools.count(0, 0.00028).__next__)


@pytest.fixture
def gate(tmp_path):
    def run(sampler, make=lambda _side, _variables: Scripted()):
        def starter(side):
            return lambda _, variables: contextlib.nullcontext(make(side, variables))

        suites = [(Suite("pytest", Path()), ())]
        with Task(tmp_path / "log", 60) as task:
            trials, cause = run_gate(task, suites, [starter(0), starter(1)], sampler, Thresholds())
        return SimpleNamespace(comparisons=[each.result for each in trials], interruption=cause)

    return run


def test_each_side_goes_first_in_about_half_of_the_rounds():
    turns = []
    probes = [Scripted(lambda side=side: turns.append(side) or 0.001) for side in range(2)]
    time_sampler().sample(probes, [FREE, FREE], 0)
    firsts, seconds = turns[::2], turns[1::2]
    assert all(first != second for first, second in zip(firsts, seconds, strict=True))
    assert sum(firsts) / len(firsts) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("rounds", [1, 3])
def test_few_rounds_give_no_verdict_where_going_first_costs_time(gate, rounds):
    cost = itertools.cycle([0.0012, 0.001]).__next__

    def make(*_):
        probe = Scripted(cost, names=list(map(str, range(200))), others=1)
        probe.opened = lambda: Ready({}, calls=1, least_rounds=rounds, most_rounds=rounds)
        return probe

    assert {each.verdict for each in gate(time_sampler(), make).comparisons} == {"inconclusive"}


def test_a_sample_grows_until_a_coarse_timer_can_read_it():
    probe, sizes = Scripted(lambda: 1e-5), []
    usual = probe.sample
    probe.sample = lambda loops: sizes.append(loops) or usual(loops)
    pair = time_sampler().sample([probe, probe], [Ready({}, least_reading=0.15)] * 2, 0)
    assert 15_000 <= sizes[-1] <= 30_000
    assert pair.medians == pytest.approx((1e-5, 1e-5))


@pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="it needs two Linux cores"
)
@pytest.mark.parametrize("others", [0, 1])
def test_both_sides_share_one_core_unless_they_use_threads(others):
    allowed, seen = os.sched_getaffinity(0), []
    with contextlib.ExitStack() as running:
        command = [sys.executable, "-S", "-c", "import sys; sys.stdin.read()"]
        children = [subprocess.Popen(command, stdin=subprocess.PIPE) for _ in range(2)]
        pids = [running.enter_context(child).pid for child in children]

        def cost():
            seen.append(set().union(*map(os.sched_getaffinity, pids)))
            return 0.001

        probes = [Scripted(cost, pid=pid, others=others) for pid in pids]
        time_sampler().sample(probes, [FREE] * 2, 0)
        assert {len(cores) for cores in seen[2:]} == {len(allowed) if others else 1}
        assert list(map(os.sched_getaffinity, pids)) == [allowed, allowed]


@pytest.mark.parametrize("own_seed", [None, "7"])
def test_the_sides_of_a_pair_share_their_seeds_and_pairs_do_not(gate, monkeypatch, own_seed):
    monkeypatch.setenv("PYTHONHASHSEED", own_seed or "")
    given = [], []
    [found] = gate(time_sampler(), lambda side, v: given[side].append(v) or Scripted()).comparisons
    assert (found.verdict, found.pairs) == ("same", 6)
    assert given[0] == given[1]
    assert len({each["WHEELBENCH_LAYOUT"] for each in given[0]}) == 6
    assert len({each["PYTHONHASHSEED"] for each in given[0]}) == (1 if own_seed else 6)


@pytest.mark.parametrize(("workloads", "quantile"), [(1, 5.436), (20, 10.381)])
def test_an_interval_widens_with_the_number_of_workloads(gate, workloads, quantile):
    """The quantiles are SciPy's: t.isf(0.02 / 7 / workloads / 2, 5)."""
    log_ratios = [each for each in [0.49, 0.51] * 3 for _ in range(workloads)]
    names = list(map(str, range(workloads)))
    found = gate(Replay(log_ratios), lambda *_: Scripted(names=names)).comparisons[0]
    assert math.log(found.high / found.ratio) == pytest.approx(quantile * 0.01 / 5**0.5, rel=0.001)


def test_one_wild_pair_does_not_hide_a_slowdown(gate):
    [found] = gate(Replay([-3, *[0.1] * 47])).comparisons
    assert (found.verdict, found.pairs) == ("slower", 8)
    assert found.ratio == pytest.approx(math.exp(0.1))


def test_noise_is_inconclusive_after_the_last_look(gate):
    [found] = gate(Replay([-0.3, 0.3] * 24)).comparisons
    assert (found.verdict, found.pairs) == ("inconclusive", 48)


def test_a_verdict_that_is_due_at_the_time_limit_is_given(gate):
    result = gate(Replay([0.5] * 11), lambda *_: Scripted(names=["first", "second"]))
    found = [(each.verdict, each.pairs, each.ratio is None) for each in result.comparisons]
    assert found == [("slower", 6, False), ("inconclusive", 5, True)]
    assert result.interruption == "time is up"
