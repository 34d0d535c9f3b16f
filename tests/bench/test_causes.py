"""Why a workload is slower. The differences are so large that no load can hide them."""

import json
import shutil
import subprocess
import sys

import pytest

import native_sides
from forge import Draft
from samples import needs_compiler, slow, write
from targets import ARM, needs_arm
from wheelbench import Comparison
from wheelbench.bench.counting import Counted, Reading
from wheelbench.bench.witness import has_only_moved
from wheelbench.platforms.editing import symbols_path
from wheelbench.target import host_target
from wheelbench.target.functions import NativeFile

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the native profiler")
needs_valgrind = pytest.mark.skipif(
    not shutil.which("valgrind"), reason="valgrind is not installed"
)
MODULE = """\
class Parser:
    def skip(self):
        for _ in range({turns}):
            pass

def steady():
    for _ in range(3000):
        pass

def work():
    Parser().skip()
    steady()
"""


def compared(cli, folder, *arguments, suite=native_sides.SUITE, expect=1):
    write(folder, {"test_it.py": suite})
    command = "compare", *arguments, "--suite", "test_it.py", "--format", "json"
    return cli(*command, expect=expect).one("compare")


def pure_sides(folder):
    return [
        Draft("demo", files={"demo/core.py": MODULE.format(turns=turns)}).write(folder / str(turns))
        for turns in (1000, 6000)
    ]


def culprit(outcome):
    first = outcome["comparisons"][0]["causes"][0]
    return first["function"], first["where"]


def test_a_python_function_is_named_everywhere(cli, tmp_path):
    outcome = compared(cli, tmp_path, *pure_sides(tmp_path))
    timed, memory = outcome["comparisons"]
    assert (timed["metric"], memory["metric"], memory["verdict"]) == ("seconds", "bytes", "same")
    assert culprit(outcome) == ("Parser.skip", "demo/core.py")
    assert timed["causes"][0]["head"] / timed["causes"][0]["base"] == pytest.approx(6, rel=0.5)
    profile = json.loads((tmp_path / timed["profile"]).read_text())
    assert sum(profile["profiles"][0]["weights"]) == pytest.approx(timed["base_seconds"])
    for form in "text", "markdown":
        assert "Parser.skip" in cli("report", "--format", form, expect=1).stdout
    page = (tmp_path / ".wheelbench/report.html").read_text(encoding="utf-8")
    assert "<title>wheelbench: failed</title>" in page
    assert 'class="grew" title="Parser.skip, in demo/core.py' in page
    assert page.index('href="./logs/demo/') < page.index("<h2>Overview")

    sides = pure_sides(tmp_path)[::-1]
    assert not compared(cli, tmp_path, *sides, expect=0)["comparisons"][0]["profile"]
    cli("report", expect=0)


@on_linux
def test_without_a_native_profiler_the_python_part_works(cli, tmp_path, monkeypatch):
    write(tmp_path, {"bin/cc": "#!/bin/sh\nexit 1\n"})
    (tmp_path / "bin/cc").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    outcome = compared(cli, tmp_path, *pure_sides(tmp_path))
    assert culprit(outcome) == ("Parser.skip", "demo/core.py")
    assert "needs a C compiler" in outcome["notes"][0]


@on_linux
@needs_compiler
@slow
def test_an_inlined_function_is_named_from_the_kept_symbols(cli, tmp_path):
    sides = []
    for name, options in {
        "base": ["-g", "-DAPART=inline"],
        "head": ["-g", "-DAPART=inline", "-O1"],
    }.items():
        whole = tmp_path / name / "whole"
        native_sides.wheel(
            whole, "-Wl,--build-id", *options, MIXES=10_000 if name == "base" else 10**6
        )
        subprocess.run(["strip", "core", "-o", "stripped"], cwd=whole, check=True)
        sides.append(native_sides.pack(whole / "stripped", tmp_path / name / "wheels"))
        place = symbols_path((whole / "core").read_bytes(), host_target().facts)
        kept = tmp_path / name / "symbols" / sides[-1].stem / place
        kept.parent.mkdir(parents=True)
        shutil.copy(whole / "core", kept)
    assert culprit(compared(cli, tmp_path, *sides)) == ("mix", "demo/core.so")


@on_linux
@needs_compiler
def test_a_stripped_function_is_followed_to_its_new_address(tmp_path):
    def read(name, *options, **macros):
        native_sides.wheel(tmp_path / name, "-fno-toplevel-reorder", *options, **macros)
        return NativeFile(tmp_path / name / "core", [], host_target().facts)

    named = {each.name: each for each in read("named", PADDING=500).functions}
    base, head, other = read("base", "-s"), read("head", "-s", PADDING=500), read("other", "-O0")
    base.take_names(head)
    [old] = (each for each in base.functions if each.name == f"{named['mix'].start:#x}")
    assert old.start < named["mix"].start
    assert head.function_at(named["mix"].end - 1).name == old.name
    assert base.shape_of(old) == head.shape_of(named["mix"])
    assert base.shape_of(old) != other.shape_of(next(f for f in other.functions if f.name == "mix"))


@on_linux
@needs_compiler
@needs_valgrind
@slow
def test_more_work_in_the_same_code_is_slower(cli, tmp_path):
    sides = [native_sides.wheel(tmp_path / str(n), MIXES=n) for n in (50_000, 200_000)]
    assert culprit(compared(cli, tmp_path, *sides)) == ("mix", "demo/core.so")
    counted = compared(cli, tmp_path, *sides, "--instructions")
    entry = counted["comparisons"][0]
    assert (entry["metric"], entry["base_seconds"]) == ("instructions", None)
    assert culprit(counted) == ("mix", "demo/core.so")
    assert entry["causes"][0]["head"] / entry["causes"][0]["base"] == pytest.approx(4, rel=0.01)


@needs_arm
@slow
def test_instructions_are_judged_under_qemu(cli, tmp_path):
    outcome = compared(cli, tmp_path, *pure_sides(tmp_path), "--instructions", "--target", ARM)
    assert outcome["runner"] == "qemu-aarch64"
    assert outcome["comparisons"][0]["ratio"] == pytest.approx(9 / 4, rel=0.1)
    assert culprit(outcome) == ("Parser.skip", "demo/core.py")


@pytest.mark.parametrize(
    ("ratio", "events", "expected"),
    [
        (1.05, {}, True),
        (1.05, {"Ir": 1_040_000}, False),
        (1.05, {"D1mr": 20_000}, False),
        (1.05, {"Bcm": 5000}, False),
        (1.05, {"sysTime": 40}, False),
        (1.3, {}, False),
        (1.3, {"D1mr": 100}, True),
    ],
)
def test_only_equal_work_is_blamed_on_the_layout(ratio, events, expected):
    usual = {"Ir": 1_000_000, "D1mr": 10_000}
    counts = [Counted([], 1, Reading(usual | more, dict), "") for more in ({}, events)]
    timed = Comparison("work", "slower", ratio=ratio, base=0.001)
    assert has_only_moved(timed, counts, 0.02) == expected
