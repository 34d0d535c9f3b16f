import json
import shutil
from importlib.util import find_spec

import pytest

import samples
from wheelbench import Options, Project
from wheelbench.api.doctor import doctor
from wheelbench.platforms.host import write_script
from wheelbench.target import host_target

pytestmark = pytest.mark.skipif(
    host_target().platform != "manylinux_x86_64" or not find_spec("ziglang"),
    reason="the answers are those of x86_64 Linux with the zig extra",
)


def by_platform(cli, *arguments):
    document = json.loads(cli("doctor", *arguments, "--format", "json", expect=0).stdout)
    return {each["target"].partition("-")[2]: each for each in document["targets"]}


@pytest.fixture
def bare_path(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("bin")
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.delenv("CXX", raising=False)
    return folder


def test_outside_a_project_it_shows_eight_platforms_and_downloads_nothing(
    cli, tmp_path, monkeypatch
):
    monkeypatch.setenv("WHEELBENCH_CACHE_DIR", str(tmp_path / "cache"))
    found = by_platform(cli)
    assert len(found) == 8
    assert found["macosx_arm64"]["build"]["how"] == "zig"
    assert "macOS" in found["macosx_arm64"]["run"]["reason"]
    assert found["win_arm64"]["build"]["how"] == "zig, abi3 only"
    assert found["manylinux_x86_64"]["run"]["how"] == "native"
    assert found["win_amd64"]["run"]["possible"] == bool(shutil.which("wine"))
    assert found["manylinux_aarch64"]["run"]["possible"] == bool(shutil.which("qemu-aarch64"))
    assert list(tmp_path.iterdir()) == []


def test_each_missing_tool_comes_with_its_command(cli, bare_path):
    found = by_platform(cli)
    assert found["manylinux_x86_64"]["build"]["install"] == "sudo apt-get install g++"
    assert found["manylinux_x86_64"]["old_cpu"]["install"] == "sudo apt-get install qemu-user"
    assert found["manylinux_aarch64"]["run"]["install"] == "sudo apt-get install qemu-user"
    assert found["win_amd64"]["run"]["install"] == "sudo apt-get install wine wine64"
    assert "sudo apt-get install qemu-user" in cli("doctor", expect=0).stdout
    assert "| sudo apt-get install qemu-user |" in cli("doctor", "--format", "markdown").stdout


def test_win_arm64_needs_abi3_only_before_its_first_python(tmp_path, own_cache):
    found = doctor(tmp_path, Options(targets=["cp31[34]*-win_arm64"]))
    hows = {each.target.partition("-")[0]: each.build.how for each in found}
    assert hows == {"cp313": "zig, abi3 only", "cp314": "zig", "cp314t": "zig"}


@pytest.mark.parametrize(
    ("installed", "reason"),
    [
        ("", "wine is not installed, and Python 3.14 needs wine 8 or later"),
        (
            "wine-6.0.3 (Ubuntu)",
            "Python 3.14 needs wine 8 or later, and this machine has wine 6.0.3",
        ),
        ("wine-10.0 (Debian 10.0~repack-6)", ""),
    ],
)
def test_it_names_the_wine_that_python_3_14_needs(cli, bare_path, installed, reason):
    for name in ("wine", "wineserver") if installed else ():
        write_script(bare_path / name, ["/bin/echo", installed])
    run = by_platform(cli, "--target", "cp314-win_amd64")["win_amd64"]["run"]
    assert (run["possible"], run["reason"], run["needs"]) == (not reason, reason, "wine 8 or later")


def test_zig_builds_for_any_backend(cli, tmp_path):
    samples.package(tmp_path, native=True)
    assert by_platform(cli, "--target", "cp312-*")["win_amd64"]["build"]["possible"]


def test_cibuildwheel_needs_an_engine_or_the_right_system(cli, bare_path):
    found = by_platform(cli, "--builder", "cibuildwheel")
    assert found["manylinux_x86_64"]["build"]["install"] == "sudo apt-get install docker.io"
    assert "needs a Windows machine" in found["win_amd64"]["build"]["reason"]
    assert not found["win_amd64"]["run"]["possible"]


def test_a_pure_package_builds_for_every_target(tmp_path, own_cache):
    diagnoses = doctor(samples.package(tmp_path))
    assert len(diagnoses) >= 8
    assert {(each.package, each.build.how) for each in diagnoses} == {("demo", "pure")}


@pytest.mark.parametrize("arguments", [["nowhere"], ["--target", "cp312-winn"]])
def test_a_mistyped_argument_is_refused(cli, arguments):
    assert arguments[-1] in cli("doctor", *arguments, expect=2).stderr


class ReachedError(Exception):
    """A step has passed its checks, and begun its work."""


@pytest.mark.parametrize("tools", ["installed", "absent"])
@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize(
    ("builder", "toolchain"),
    [("local", None), ("local", "host"), ("local", "zig"), ("cibuildwheel", None)],
)
def test_doctor_agrees_with_build_and_test_on_every_target(
    tmp_path, own_cache, monkeypatch, request, builder, toolchain, native, tools
):
    def reach(*_, **__):
        raise ReachedError

    monkeypatch.setattr("wheelbench.build.step._obtain", reach)
    for name in "test_wheel", "test_with_cibuildwheel":
        monkeypatch.setattr(f"wheelbench.pipeline.stages.test.{name}", reach)
    # podman needs no daemon.
    monkeypatch.setenv("CIBW_CONTAINER_ENGINE", "podman")
    table = f"""[tool.cibuildwheel]
build = "{host_target().python}-* cp314t-*_x86_64 pp311-*_x86_64"
enable = ["pypy"]
archs = "all"
test-skip = "*-win32"
"""
    project = tmp_path / "project"
    samples.package(project, native=native, builds_with=["scikit-build-core"], toml=table)
    samples.write(tmp_path, {"wheels/demo-1.0-py3-none-any.whl": ""})
    if tools == "absent":
        request.getfixturevalue("bare_path")
    options = Options(targets=["*"], builder=builder, toolchain=toolchain)

    def answers(result, step):
        found = [each for each in result.outcomes if each.step == step]
        return {each.target: "ReachedError" in each.reason or each.reason for each in found}

    def said(ability):
        ending = f". Install it with `{ability.install}`." if ability.install else ""
        return ability.possible or ability.reason + ending

    diagnoses = doctor(project, options)
    assert len(diagnoses) > 20
    builds = {each.target if native else "any": said(each.build) for each in diagnoses}
    assert answers(Project(project, options).build(), "build") == builds
    tests = answers(Project(project, options).test(tmp_path / "wheels"), "test")
    assert tests == {each.target: said(each.run) for each in diagnoses}


def test_pythons_that_fare_alike_share_a_row(cli, tmp_path):
    pattern = "cp{312,313}-macosx_arm64"
    printed = cli("doctor", tmp_path, "--target", pattern, expect=0).stdout
    assert f"\n{pattern} " in printed
    assert "cp312-" not in printed
