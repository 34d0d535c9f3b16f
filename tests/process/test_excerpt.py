"""What a failure shows, with the output of the real tools."""

import random
import shutil

import pytest

import samples
from wheelbench.process.excerpt import MOST_LINES, excerpt

TYPO = samples.EXTENSION.replace("(ANSWER);", "(ANSWR);") + "int later = also_unknown;\n"
SETUP = "from setuptools import Extension, setup\nsetup(ext_modules=[Extension('_native', {})])"
CMAKE = """\
cmake_minimum_required(VERSION 3.20)
project(demo C)
find_package(Python REQUIRED COMPONENTS Development.Module)
python_add_library(_native MODULE a.c)
"""
MESON = "project('demo', 'c')\nimport('python').find_installation().extension_module('_n', 'a.c')"
CARGO = '[package]\nname = "demo"\nversion = "1.0.0"\nedition = "2021"\n'
BACKENDS = {
    "setuptools": "setuptools.build_meta",
    "scikit-build-core": "scikit_build_core.build",
    "meson-python": "mesonpy",
    "maturin": "maturin",
}
needs_cargo = pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
CASES = [
    ("setuptools", {"a.c": TYPO, "setup.py": SETUP.format("['a.c']")}, "ANSWR"),
    (
        "setuptools",
        {"a.c": samples.EXTENSION, "setup.py": SETUP.format("['a.c'], libraries=['absent']")},
        "absent",
    ),
    ("scikit-build-core", {"a.c": TYPO, "CMakeLists.txt": CMAKE}, "ANSWR"),
    (
        "scikit-build-core",
        {"a.c": "", "CMakeLists.txt": f"{CMAKE}find_package(Absent REQUIRED)"},
        "Absent",
    ),
    ("meson-python", {"a.c": TYPO, "meson.build": MESON}, "ANSWR"),
    ("meson-python", {"a.c": "", "meson.build": f"{MESON}\ndependency('absent')"}, "absent"),
    pytest.param(
        "maturin",
        {"Cargo.toml": CARGO, "src/main.rs": "fn main() { answr() }"},
        "answr",
        marks=needs_cargo,
    ),
]


@samples.needs_compiler
@pytest.mark.parametrize(("backend", "files", "word"), CASES)
def test_a_failed_build_starts_with_its_first_error(cli, tmp_path, backend, files, word):
    system = f'[build-system]\nrequires = ["{backend}"]\nbuild-backend = "{BACKENDS[backend]}"\n'
    pyproject = f'{system}[project]\nname = "demo"\nversion = "1.0"\n'
    samples.write(tmp_path, {"pyproject.toml": pyproject, **files})
    outcome = cli("build", "--format", "json", expect=1).one("build")
    if "Failed to fetch" in outcome["log_tail"]:
        pytest.skip("the index cannot be reached")
    assert word in "".join(outcome["log_tail"].splitlines()[:2]), outcome["log_tail"]
    assert "Traceback" not in outcome["log_tail"]
    assert outcome["reproduce"].startswith("wheelbench build --package demo --target ")


def test_a_conflict_of_requirements_is_shown(cli, tmp_path, index):
    toml = '[tool.cibuildwheel]\ntest-command = "python -V"\ntest-requires = ["a>2", "a<1"]'
    samples.package(tmp_path / "demo", toml=toml)
    shown = cli("test", "demo", "--format", "json", expect=1).one("test")["log_tail"]
    assert "No solution found" in shown.splitlines()[0]
    assert "a>2" in shown


def test_a_probe_that_fails_harmlessly_is_not_the_cause():
    lines = ["probe.c:1:1: error: harmless", "building 'a' extension", "a.c(3): error C2065: 'x'"]
    assert excerpt("\n".join([*lines, "a.c(9): error C2065: 'y'"])).startswith(lines[2])


def test_any_mixture_of_lines_gives_a_short_excerpt_of_them():
    parts = ["== FAILURES ==", "__ test_a __", "E   no", ">  x", "a.c:1:2: error: b", "", "-" * 70]
    parts += [
        "FAIL: a (b)",
        "Fatal Python error: Aborted",
        " --> a.rs:1",
        "error: x",
        "CMake Error",
    ]
    parts += [
        "FAILED: a",
        "Traceback (most recent call last):",
        "No solution found",
        "t.py:3: Error",
    ]
    chance = random.Random(19)
    for _ in range(2000):
        lines = chance.choices(parts, k=chance.choice([0, 1, 2, 5, 80]))
        shown = excerpt("\n".join(lines)).splitlines()
        assert len(shown) <= MOST_LINES
        assert set(shown) <= {*lines, "..."}
