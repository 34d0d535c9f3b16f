import sys

import pytest

import native_sides
from forge import Draft
from samples import needs_compiler, write
from wheelbench import Options, Project
from wheelbench.bench import memory
from wheelbench.bench.memory import verdict_of

MODULE = """\
import collections, functools

kept, latest, ring = [], None, collections.deque(maxlen=1000)

@functools.cache
def builds_a_table():
    return bytes({size})

def leaks_a_little():
    if {size} > 10**6:
        kept.append(bytes(40))

def fills_a_ring():
    if {size} > 10**6:
        ring.append(bytes(500))

def grows():
    return len(bytes({size}))

def leaks():
    if {size} > 10**6:
        kept.append(bytes(1000))

def always_leaks():
    kept.append(bytes(500))

def keeps_the_latest():
    global latest
    latest = [object() for _ in range({size} // 10**5)]
"""
SUITE = """\
import demo, pytest

@pytest.mark.parametrize("name", [
    "leaks_a_little", "grows", "leaks", "always_leaks", "keeps_the_latest", "builds_a_table",
    "fills_a_ring",
])
def test(benchmark, name):
    benchmark(getattr(demo, name))
"""


def entries(cli, *arguments, expect=1):
    command = "compare", *arguments, "--threshold", "100000%", "--format", "json"
    found = cli(*command, expect=expect).one("compare")["comparisons"]
    return {each["name"]: each for each in found if each["metric"] == "bytes"}


def sides(folder):
    return [
        Draft("demo", files={"demo/__init__.py": MODULE.format(size=size)}).write(
            folder / str(size)
        )
        for size in (10**5, 3 * 10**6)
    ]


@pytest.mark.parametrize(
    ("base", "head", "verdict"),
    [(1000, 60_000, "same"), (1e7, 1.09e7, "same"), (1e6, 1.11e6, "slower"), (2e6, 1e6, "faster")],
)
def test_growth_has_to_pass_both_limits(base, head, verdict):
    assert verdict_of(base, head, 0.1) == verdict


def test_growth_and_a_new_leak_fail_and_are_placed(cli, tmp_path):
    write(tmp_path, {"test_it.py": SUITE})
    found = entries(cli, *sides(tmp_path), "--suite", "test_it.py")
    verdicts = {name[5:-1]: each["verdict"] for name, each in found.items()}
    expected = dict.fromkeys(["leaks_a_little", "grows", "leaks", "builds_a_table"], "slower")
    steady = dict.fromkeys(["always_leaks", "keeps_the_latest", "fills_a_ring"], "same")
    assert verdicts == expected | steady
    assert found["test[builds_a_table]"]["reason"] == "in its first call"
    assert found["test[grows]"]["head"] == pytest.approx(3e6, rel=0.01)
    assert found["test[leaks]"]["reason"].startswith("it leaks 1.0")
    assert "and BASE 5" in found["test[always_leaks]"]["reason"]
    assert not found["test[keeps_the_latest]"]["reason"]
    if sys.platform != "win32":
        for name in expected:
            cause = found[f"test[{name}]"]["causes"][0]
            assert (cause["function"], cause["where"]) == (name, "demo/__init__.py")


def test_without_memray_pythons_own_allocations_count(own_cache, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_memray", lambda environment: None)
    suite = write(tmp_path, {"test_it.py": SUITE}) / "test_it.py"
    project = Project(tmp_path, Options(workloads=["grows", "leaks"]))
    [outcome] = project.compare(*sides(tmp_path), suite, threshold=1000).outcomes
    grows, leaks = (each for each in outcome.comparisons if each.metric == "bytes")
    assert (grows.verdict, grows.head) == ("slower", pytest.approx(3e6, rel=0.01))
    assert (leaks.verdict, leaks.causes[0].where) == ("slower", "demo/__init__.py")


@needs_compiler
def test_native_allocations_count(cli, tmp_path):
    write(tmp_path, {"test_it.py": native_sides.SUITE})
    wheels = [native_sides.wheel(tmp_path / str(n), BUFFER=n) for n in (10**5, 3 * 10**6)]
    [found] = entries(cli, *wheels, "--suite", "test_it.py").values()
    assert found["head"] - found["base"] == pytest.approx(2.9e6, abs=1000)
    assert found["causes"][0]["function"] == "hoard"


def test_own_figures_are_judged_where_their_direction_is_known(cli, tmp_path):
    suite = """\
import demo

def peakmem_it(): b"x" * 20 * demo.grows()
def mem_it(): return bytearray(demo.grows())
def track_rate(): return demo.grows()
track_rate.unit = "MB/s"
def track_things(): return demo.grows()
"""
    write(tmp_path, {"suite/a.py": suite})
    ran = cli("compare", *sides(tmp_path), "--suite", "suite", "--format", "json", expect=1)
    found = {e["name"]: (e["metric"], e["verdict"]) for e in ran.one("compare")["comparisons"]}
    assert found == {
        "a.peakmem_it": ("bytes", "slower"),
        "a.mem_it": ("bytes", "slower"),
        "a.track_rate": ("seconds", "faster"),
        "a.track_things": ("seconds", "skipped"),
    }
