import dataclasses
import math
import random

import pytest

import measured
from wheelbench import Commit, Hardware
from wheelbench.history.run import run_of
from wheelbench.history.series import all_series
from wheelbench.history.shifts import shifts_in_noise
from wheelbench.results import Pairing


def noisy(levels, seed, noise=0.01):
    chance = random.Random(seed)
    return [math.log(level) + chance.gauss(0, noise) for level in levels]


@pytest.mark.parametrize("seed", range(20))
def test_steps_are_found_where_they_were_planted(seed):
    assert shifts_in_noise(noisy([1] * 12 + [1.2] * 7 + [0.9] * 9, seed)) == [12, 19]


def test_noise_an_outlier_and_a_small_drift_are_no_steps():
    assert sum(bool(shifts_in_noise(noisy([1] * 40, seed, 0.06))) for seed in range(100)) <= 5
    assert shifts_in_noise(noisy([1] * 9 + [3] + [1] * 9, 0)) == []
    assert shifts_in_noise(noisy([1] * 9 + [1.015] * 9, 0, 0.001)) == []


@pytest.mark.parametrize(
    ("step", "outliers", "least", "most"),
    [
        (1, 0, 0, 1),
        (1, 0.05, 0, 2),
        (1.03, 0, 100, 200),
        (1.06, 0, 185, 200),
        (1.06, 0.05, 180, 200),
    ],
)
def test_small_steps_are_found_in_long_series(step, outliers, least, most):
    found = 0
    for seed in range(200):
        chance = random.Random(1000 + seed)
        levels = [
            (step if n >= 60 else 1) * 1.35 ** (chance.random() < outliers) for n in range(100)
        ]
        shifts = shifts_in_noise(noisy(levels, seed, 0.03))
        found += any(abs(each - 60) <= 3 for each in shifts) if step > 1 else bool(shifts)
    assert least <= found <= most


def paired(number, seconds, pairing=None, new_reference=""):
    outcome = measured.outcome(Commit(f"{number:040}", "", 1000, number), work=seconds)
    measurements = (dataclasses.replace(outcome.measurements[0], pairing=pairing),)
    return run_of(
        dataclasses.replace(outcome, measurements=measurements, new_reference=new_reference)
    )


def test_drift_cancels_and_a_step_at_the_newest_commit_is_marked():
    runs = [
        paired(0, 7),  # From before any reference.
        paired(1, 1, new_reference="a"),
        paired(2, 1.5, Pairing("a", 1.01, 0.005, 1.5)),
        paired(3, 0.5, Pairing("a", 0.5, 0.005, 1), new_reference="b"),
        paired(4, 0.9, Pairing("b", 1, 0.005, 0.9)),
        paired(5, 0.4, Pairing("b", 1.06, 0.005, 0.38)),
    ]
    [series] = all_series(runs)
    assert [point.value for point in series.points] == pytest.approx([7, 1, 1.01, 0.5, 0.5, 0.53])
    assert [(each.index, each.is_worse) for each in series.shifts] == [(3, False), (5, True)]


def test_a_change_within_its_error_is_no_step():
    runs = [paired(1, 1, new_reference="a"), paired(2, 1, Pairing("a", 1.1, 0.05, 1))]
    assert all_series(runs)[0].shifts == []


def test_each_version_machine_and_dirty_tree_is_a_series_of_its_own():
    first, second = (Commit(f"{n}" * 40, "", 1000, n) for n in (1, 2))
    outcomes = [
        measured.outcome(second, work=2.0),
        measured.outcome(first, work=1.0),
        measured.outcome(first, version="v0", started=1.0, work=3.0),
        measured.outcome(first, measured.ARM, work=4.0),
        measured.outcome(dataclasses.replace(second, dirty=True), work=5.0),
    ]
    found = all_series(list(map(run_of, outcomes)))
    values = sorted(([point.value for point in each.points], each.is_current) for each in found)
    assert values == [([1, 2], True), ([3], False), ([4], True), ([5], True)]


def test_a_machine_is_named_from_what_it_is():
    skylake = Hardware("Linux", "x86_64", "Intel(R) Xeon(R) CPU @ 2.00GHz", 2, "f6m85s4", ("avx",))
    assert skylake.name == "linux-x86_64-intel-xeon-2.00ghz-f6m85s4-2c"
    assert dataclasses.replace(skylake, features=()).name == skylake.name
    others = {"system": "Windows", "cpu": "Xeon/../2", "cores": 4, "signature": "f6m85s7"}
    names = {dataclasses.replace(skylake, **{key: value}).name for key, value in others.items()}
    assert len(names | {skylake.name}) == 5
    assert not any("/" in name or ".." in name for name in names)
