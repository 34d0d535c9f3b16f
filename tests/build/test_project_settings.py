"""Settings that are written for cibuildwheel's standard images work with the local builder."""

import sys
import zipfile

import pytest

import samples
from wheelbench.target import host_target

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the images are Linux")

HOST = host_target()


def test_commands_get_the_variables_and_programs_of_the_image(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    toml = f"""\
[tool.wheelbench]
old-cpus.{HOST.architecture} = ""
[tool.cibuildwheel]
enable = ["cpython-freethreading"]
environment.AUDITWHEEL_PLAT = "manylinux2014_${{AUDITWHEEL_ARCH}}"
before-build = "uv --version"
repair-wheel-command = [
  "auditwheel repair --only-plat -w {{dest_dir}} {{wheel}}",
  "python{HOST.version} -c pass",
]
test-command = "test $AUDITWHEEL_ARCH = {HOST.architecture} && uv --version"
"""
    folder = samples.package(tmp_path / "demo", native=True, toml=toml)
    outcome = cli("run", folder, "--no-bench", "--format", "json", expect=0).one("build")
    tags = outcome["wheel"].removesuffix(".whl").rpartition("-")[2].split(".")
    assert sorted(tags) == [f"manylinux{name}_{HOST.architecture}" for name in ("2014", "_2_17")]


def test_a_policy_that_this_machines_compiler_cannot_meet_gives_way(cli, tmp_path):
    source = samples.EXTENSION.replace("(ANSWER)", "(getrandom(&self, 1, 0))")
    files = {"src/demo/_native.c": f"#include <sys/random.h>\n{source}"}
    toml = '[tool.cibuildwheel]\nenvironment.AUDITWHEEL_PLAT = "manylinux2014_${AUDITWHEEL_ARCH}"'
    folder = samples.package(tmp_path / "demo", native=True, toml=toml, files=files)
    outcome = cli("build", folder, "--format", "json", expect=0).one("build")
    assert "manylinux_2_26" in outcome["wheel"]
    assert "not the one asked for" in outcome["notes"][0]


def test_an_older_pythons_abi3_wheel_is_built_and_tested_here(cli, tmp_path):
    files = {
        "pyproject.toml": """\
[project]
name = "demo"
version = "1.0"
license = "MIT"
[tool.cibuildwheel]
build = "cp310-*"
test-command = 'python -c "import _native"'
[tool.wheelbench]
old-cpus = { x86_64 = "", aarch64 = "" }
""",
        "native.c": f"#define Py_LIMITED_API 0x030A0000\n{samples.EXTENSION}",
        "setup.py": """\
from setuptools import Extension, setup
extension = Extension("_native", ["native.c"], py_limited_api=True)
setup(ext_modules=[extension], options={"bdist_wheel": {"py_limited_api": "cp310"}})
""",
    }
    folder = samples.write(tmp_path / "demo", files)
    ran = cli("run", folder, "--no-bench", "--format", "json")
    built = ran.one("build")
    if built["status"] == "skipped":
        pytest.skip(built["reason"])
    assert (ran.code, built["target"]) == (0, f"cp310-{HOST.platform}")
    tested = ran.one("test", target=str(HOST))
    assert (tested["status"], tested["wheel"]) == ("passed", built["wheel"])
    assert zipfile.is_zipfile(folder / ".wheelbench/wheels" / built["wheel"])

    samples.edit(folder / "setup.py", files["setup.py"], "from setuptools import setup\nsetup()\n")
    assert "is left out by" in cli("run", folder, expect=2).stderr


@samples.needs_git
def test_a_repair_command_can_ask_git_for_the_commit(cli, tmp_path):
    command = f"git rev-parse HEAD > '{tmp_path}/seen' && cp {{wheel}} {{dest_dir}}"
    toml = f'[tool.cibuildwheel]\nrepair-wheel-command = "{command}"'
    folder = samples.package(tmp_path / "demo", native=True, toml=toml)
    notes = cli("build", folder, "--format", "json", expect=0).one("build")["notes"]
    assert "has no git repository" in notes[0]
    for _ in range(2):
        samples.commit(folder)
        assert not cli("build", folder, "--format", "json", expect=0).one("build")["cached"]
        assert (tmp_path / "seen").read_text() == samples.git(folder, "rev-parse", "HEAD")
