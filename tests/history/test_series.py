import dataclasses
import math
import random

import pytest

import measured
from wheelbench import Commit, Hardware
from wheelbench.history.run import run_of
from wheelbench.history.series import all_series, find_shifts


def noisy(levels, seed, noise=0.01):
    chance = random.Random(seed)
    return [math.log(level) + chance.gauss(0, noise) for level in levels]


@pytest.mark.parametrize("seed", range(20))
def test_steps_are_found_where_they_were_planted(seed):
    assert find_shifts(noisy([1] * 12 + [1.2] * 7 + [0.9] * 9, seed)) == [12, 19]


def test_noise_an_outlier_and_a_small_drift_are_no_steps():
    assert sum(bool(find_shifts(noisy([1] * 40, seed, 0.06))) for seed in range(100)) <= 5
    assert find_shifts(noisy([1] * 9 + [3] + [1] * 9, 0)) == []
    assert find_shifts(noisy([1] * 9 + [1.02] * 9, 0, 0.001)) == []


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
