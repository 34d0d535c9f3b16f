"""Object files are reused between builds, each in another folder, and change no wheel."""

import shutil
from importlib.util import find_spec

import pytest

import samples

pytestmark = [
    pytest.mark.skipif(not shutil.which("ccache"), reason="ccache is not installed"),
    samples.needs_compiler,
]

PYPROJECT = """\
[build-system]
requires = ["scikit-build-core>=1.2,<2"]
build-backend = "scikit_build_core.build"

[project]
name = "demo"
version = "1.0"
requires-python = ">=3.11"

[tool.scikit-build]
cmake.build-type = "RelWithDebInfo"
install.strip = false
"""
CMAKE = """\
cmake_minimum_required(VERSION 3.18)
set(CMAKE_C_COMPILER_WORKS ON)
project(demo LANGUAGES C)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
add_library(core STATIC core.c)
set_target_properties(core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(core PRIVATE include)
python_add_library(_native MODULE native.c WITH_SOABI)
target_link_libraries(_native PRIVATE core)
install(TARGETS _native LIBRARY DESTINATION .)
"""
FILES = {
    "pyproject.toml": PYPROJECT,
    "CMakeLists.txt": CMAKE,
    "include/core.h": "static const char *header = __FILE__;\n",
    "core.c": '#include "core.h"\nconst char *where(int i) { return i ? header : __FILE__; }\n',
    "native.c": "const char *where(int);\n#define ANSWER *where(!self)\n" + samples.EXTENSION,
}
needs_zig = pytest.mark.skipif(not find_spec("ziglang"), reason="the zig extra is not installed")


@pytest.fixture
def build(cli, tmp_path, monkeypatch):
    """Return a function that builds, and gives the outcome, the wheel and ccache's statistics."""
    folder = samples.write(tmp_path / "demo", FILES)
    monkeypatch.delenv("CCACHE_DISABLE", raising=False)
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path / "ccache"))
    log = tmp_path / "statistics.log"
    monkeypatch.setenv("CCACHE_STATSLOG", str(log))

    def run(target, *options):
        log.write_text("")
        outcome = cli("build", folder, "--target", target, "--format", "json", *options).one(
            "build"
        )
        if any(words in outcome["reason"] for words in ("conda-forge gave", "resolving the build")):
            pytest.skip(f"no network: {outcome['reason']}")
        assert outcome["status"] == "passed", outcome
        # The log names each source file, and then the counters that it raised.
        entries = [entry.splitlines() for entry in log.read_text().split("# ")[1:]]
        hits = {
            source.rpartition("/")[2]: any(counter.endswith("_cache_hit") for counter in counters)
            for source, *counters in entries
            if source.endswith(("core.c", "native.c"))
        }
        return outcome, (folder / ".wheelbench" / "wheels" / outcome["wheel"]).read_bytes(), hits

    return run


@pytest.mark.parametrize("target", ["host", pytest.param("cp312-win_amd64", marks=needs_zig)])
def test_objects_are_reused_between_runs_and_change_no_wheel(build, own_cache, target):
    _, first, hits = build(target)
    assert hits == {"core.c": False, "native.c": False}
    shutil.rmtree(own_cache / "builds")
    _, second, hits = build(target)
    assert hits == {"core.c": True, "native.c": True}
    _, compiled, hits = build(target, "--no-cache")
    assert not any(hits.values())
    assert first == second == compiled


@needs_zig
@samples.slow
def test_objects_are_reused_between_python_versions(build):
    build("cp311-manylinux_aarch64")
    assert build("cp312-manylinux_aarch64")[2] == {"core.c": True, "native.c": False}


@samples.slow
def test_ccache_is_not_in_the_cache_key_nor_in_a_reproducibility_check(build, monkeypatch):
    build("host")
    assert not any(build("host", "--check-reproducible")[2].values())
    monkeypatch.setenv("CCACHE_DISABLE", "1")
    assert build("host")[0]["cached"]


def test_a_compiler_that_is_a_link_to_ccache_works(build, tmp_path, monkeypatch):
    links = tmp_path / "links"
    links.mkdir()
    (links / "cc").symlink_to(shutil.which("ccache"))
    monkeypatch.setenv("PATH", str(links), prepend=":")
    assert build("host")[2] == {"core.c": False, "native.c": False}
