"""The cibuildwheel builder where no container starts. PATH holds no real engine."""

import os
import platform
import sys

import pytest

import samples
from wheelbench.build.cibuildwheel.stage import Stage
from wheelbench.target import Target, host_target
from wheelbench.workspace import load_workspace
from wheelbench.workspace.cibw import Configuration

BUILDER = ("--builder", "cibuildwheel", "--format", "json")
LINUX = Target.parse("cp312-manylinux_x86_64")

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux targets use a container")


@pytest.fixture
def engine(own_cache, tmp_path, monkeypatch):
    """Empty PATH. Return a function that puts a shell script on it, under podman's name."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("CIBW_CONTAINER_ENGINE", "podman")

    def install(script):
        samples.write(folder, {"podman": f"#!/bin/sh\n{script}\n"})
        (folder / "podman").chmod(0o755)

    return install


@pytest.fixture
def demo(tmp_path):
    return samples.package(tmp_path / "demo", native=True)


def options_of(folder, target=LINUX):
    [package] = load_workspace(folder).packages.values()
    return Configuration(package).build_options(target)


@on_linux
def test_a_missing_engine_says_what_to_do(engine, cli, demo):
    reason = cli("build", demo, *BUILDER, expect=3).one("build")["reason"]
    assert "needs podman, which is not installed" in reason
    assert "--builder local" in reason


@on_linux
def test_an_engine_that_does_not_work_gives_its_own_words(engine, cli, demo):
    engine("echo 'Error: no permission' >&2; exit 125")
    reason = cli("build", demo, *BUILDER, expect=3).one("build")["reason"]
    assert "podman, which does not work here (Error: no permission)" in reason


@on_linux
def test_an_engine_that_cannot_start_a_container_is_a_missing_tool(engine, cli, demo):
    engine("""case $1 in
        version) echo '{"Client": {"Version": "5.0"}}';;
        image) echo 1234;;
        create) echo 'Error: no cgroups' >&2; exit 125;;
    esac""")
    reason = cli("build", demo, *BUILDER, expect=3).one("build")["reason"]
    assert "(Error: no cgroups)" in reason


@on_linux
def test_the_standard_image_is_pulled_unless_that_is_forbidden(engine, cli, demo, monkeypatch):
    engine('[ "$1" = ps ]')
    reason = cli("build", demo, *BUILDER, expect=1).one("build")["reason"]
    assert reason.startswith("pulling ")
    assert f"/pypa/manylinux_2_28_{platform.machine()}@sha256:" in reason
    monkeypatch.setenv("CIBW_CONTAINER_ENGINE", "podman; create_args: --pull=never")
    skipped = cli("build", demo, *BUILDER, expect=3).one("build")
    assert skipped["status"] == "skipped"
    assert "--pull=never" in skipped["reason"]


def test_another_operating_system_is_skipped(engine, cli, demo):
    name, target = ("macOS", "macosx_arm64") if os.name == "nt" else ("Windows", "win_amd64")
    ran = cli("run", demo, *BUILDER, "--target", f"cp312-{target}", expect=3)
    assert {outcome["status"] for outcome in ran.outcomes} == {"skipped"}
    assert ran.one("build")["reason"] == f"cibuildwheel needs a {name} machine for {target}"


@on_linux
def test_an_architecture_with_no_emulator_is_skipped(tmp_path, monkeypatch):
    from wheelbench.build.cibuildwheel import machine
    from wheelbench.errors import UnavailableError

    monkeypatch.setattr(machine, "_BINFMT", tmp_path)
    target = Target.parse("cp312-manylinux_riscv64")
    samples.write(tmp_path, {"qemu-riscv64": "enabled\nflags: PO\n"})
    with pytest.raises(UnavailableError, match="cannot run manylinux_riscv64"):
        machine.runner_of(target)
    samples.write(tmp_path, {"qemu-riscv64": "enabled\nflags: POF\n"})
    assert machine.runner_of(target) == "qemu"
    assert machine.runner_of(host_target()) == "native"


def test_a_pure_package_is_built_with_no_engine(engine, cli, tmp_path):
    built = cli("build", samples.package(tmp_path / "pure"), *BUILDER, expect=0).one("build")
    assert (built["status"], built["builder"]) == ("passed", "local")


def test_overriding_an_option_does_not_append_it_to_itself(own_cache, tmp_path, monkeypatch):
    toml = '[tool.cibuildwheel]\nbefore-all = "a"\nbefore-build = "b"'
    folder = samples.package(tmp_path, native=True, toml=toml)
    monkeypatch.setenv("CIBW_BEFORE_ALL_LINUX", "c")
    monkeypatch.setenv("CIBW_BEFORE_BUILD_LINUX", "d")
    monkeypatch.setenv("CIBW_INHERIT", "before-all-linux: append; before-build-linux: prepend")
    options = options_of(folder)
    variables = options.tool.overriding("linux", {"before-all": f"first; {options.before_all}"})
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    options = options_of(folder)
    assert (options.before_all, options.before_build) == ("first; a && c", "d && b")


def test_a_file_of_tool_versions_need_not_be_in_the_current_folder(own_cache, tmp_path):
    toml = '[tool.cibuildwheel]\ndependency-versions = "ci/pins.txt"'
    folder = samples.package(tmp_path, native=True, toml=toml, files={"ci/pins.txt": ""})
    assert options_of(folder).tool.dependency_versions == "ci/pins.txt"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CFLAGS='-O3 -I{project}/include'", ["include/a.h"]),
        ("PIP_CONSTRAINT=/project/pins.txt", ["pins.txt"]),
        ("sh ./tools/go.sh {package}", ["tools/go.sh"]),
        ("call tools\\go.sh", ["tools/go.sh"]),
        ("cat {package}/../../pins.txt", ["pins.txt"]),
        ("cd {project} && ls *", []),
    ],
)
def test_files_that_options_name_are_found(tmp_path, text, expected):
    samples.write(
        samples.monorepo(tmp_path), {"include/a.h": "", "pins.txt": "", "tools/go.sh": ""}
    )
    samples.package(tmp_path / "packages/demo")
    workspace = load_workspace(tmp_path)
    stage = Stage(workspace.root, workspace.named("demo"), tmp_path / "stage")
    assert stage.named_in(text) == expected
