import shutil

import pytest

import targets
from samples import slow, write

SUITE = """
import pytest, subprocess

def test_single(benchmark):
    benchmark.extra_info.update(work=20_000, unit="numbers")
    benchmark(sum, range(20_000))

def test_double(benchmark):
    benchmark.pedantic(sum, setup=lambda: ([range(40_000)], {}))

@pytest.mark.parametrize("end", [30_000, 46_000])
def test_fragmented(benchmark, end):
    numbers = list(range(1000, end))
    del numbers[::510]  # One block of each pool is free, so every addition fills a pool.
    benchmark.pedantic(sum, [range(20_000)], rounds=2)

def test_limited(benchmark):
    left = list(range(2 * 4 + 1))
    assert benchmark.pedantic(left.pop, rounds=2, iterations=4) == 0

def test_child(benchmark):
    benchmark(subprocess.run, ["sh", "-c", "for i in $(seq 20000); do :; done"])
"""
needs_valgrind = pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is missing")


@pytest.mark.parametrize(
    ("target", "runner"),
    [
        pytest.param(targets.ARM, "qemu-aarch64", marks=[targets.needs_arm, slow]),
        pytest.param(targets.HOST, "callgrind", marks=needs_valgrind),
    ],
)
def test_counts_follow_the_work_and_repeat_within_a_thousandth(tmp_path, cli, target, runner):
    targets.project(tmp_path, {"archs": "x86_64 aarch64"}, 'bench = "speed"')
    write(tmp_path, {"speed/test_it.py": SUITE})
    targets.draft(target).write(tmp_path / "dist")
    options = ["--wheels", "dist", "--target", target, "--instructions", "--format", "json"]
    first, second = (cli("bench", *options, expect=0).one("bench") for _ in range(2))
    if "conda-forge gave no" in first["reason"]:
        pytest.skip(first["reason"])
    single, double, *fragmented, limited = first["measurements"]
    assert (first["runner"], single["metric"], single["rate"]) == (runner, "instructions", None)
    assert double["median"] / single["median"] == pytest.approx(2, rel=0.03)
    assert 30 < single["median"] / single["work"] < 500
    once, again = ([each["median"] for each in run["measurements"][:4]] for run in (first, second))
    assert again == pytest.approx(once, rel=0.001)
    assert [each["median"] for each in fragmented] == pytest.approx(once[:1] * 2, rel=0.001)
    assert 0 < limited["median"] < 1500  # The marks, which take thousands, are left out.
    assert "other threads or processes" in first["notes"][0]
