import math
import random

import pytest

from wheelbench.bench.statistics import LOOKS, Estimate, estimate, student_quantile


@pytest.mark.parametrize(
    ("coverage", "freedom", "table"),
    [(0.95, 1, 12.706), (0.95, 2, 4.303), (0.99, 5, 4.032), (0.998, 10, 4.144), (0.95, 30, 2.042)],
)
def test_quantiles_are_those_of_students_table(coverage, freedom, table):
    assert student_quantile(coverage, freedom) == pytest.approx(table, abs=6e-4)


@pytest.mark.parametrize(
    ("figures", "verdict"),
    [
        ((1.03, 1.001, 1.06), "slower"),
        ((1.03, 0.999, 1.06), "inconclusive"),
        ((1.015, 1.012, 1.018), "same"),
        ((1.015, 1.001, 1.03), "inconclusive"),
        ((1.005, 0.975, 1.035), "same"),
        ((1.0, 0.95, 1.05), "inconclusive"),
        ((0.97, 0.95, 0.99), "faster"),
    ],
)
def test_a_verdict_needs_both_the_interval_and_the_estimate(figures, verdict):
    assert Estimate(*figures).verdict(0.02) == verdict


def simulated(chance, ratio, spread, workloads=1):
    """Sample as the gate does. One pair in ten is three times as far off as the others."""
    pairs = []
    for count in LOOKS:
        while len(pairs) < count:
            wildness = 3 if chance.random() < 0.1 else 1
            pairs.append(math.log(ratio) + chance.gauss(0, spread * wildness))
        verdict = estimate(pairs, workloads).verdict(0.02)
        if verdict != "inconclusive":
            break
    return verdict


@pytest.mark.parametrize("spread", [0.01, 0.06])
def test_repeated_looks_at_noise_seldom_raise_an_alarm(spread):
    chance = random.Random(1)
    assert [simulated(chance, 1, spread) for _ in range(1000)].count("slower") <= 10


def test_twenty_workloads_raise_no_more_alarms_than_one():
    chance = random.Random(2)
    assert [simulated(chance, 1, 0.06, 20) for _ in range(2000)].count("slower") <= 2


def test_four_percent_is_caught():
    chance = random.Random(3)
    assert [simulated(chance, 1.04, 0.025) for _ in range(300)].count("slower") >= 291
