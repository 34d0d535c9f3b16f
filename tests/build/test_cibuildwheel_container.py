"""Real cibuildwheel, in the podman image of ci/image.py."""

import hashlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tarfile
import time
import uuid
import zipfile
from pathlib import Path

import pytest

import samples
import targets
from wheelbench.target import host_target

ROOT = Path(__file__).parents[2]
CP311, CP312, CP314 = (f"cp3{minor}-{host_target().platform}" for minor in (11, 12, 14))
BUILDER = ("--builder", "cibuildwheel", "--format", "json")

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="the image is made on Linux"),
    samples.slow,
]


@pytest.fixture(scope="session")
def image_variables():
    command = [sys.executable, ROOT / "ci/image.py"]
    made = subprocess.run(command, capture_output=True, text=True, check=False)
    if made.returncode == 3:
        pytest.skip(made.stderr.strip().splitlines()[-1])
    assert made.returncode == 0, made.stderr
    return dict(shlex.split(line)[1].split("=", 1) for line in made.stdout.splitlines())


@pytest.fixture
def containers(image_variables, own_cache, monkeypatch):
    """Select the image. Return a function that lists this test's containers, and end with none."""
    label = f"test={uuid.uuid4()}"
    for name, value in image_variables.items():
        monkeypatch.setenv(name, value.replace("create_args:", f"create_args: --label={label}"))
    # The image has virtualenv, which each test run would replace with a pinned one.
    monkeypatch.setenv("CIBW_DEPENDENCY_VERSIONS", "latest")
    assert os.environ["CIBW_CONTAINER_ENGINE"].startswith("podman;")

    def listed():
        command = ["podman", "ps", "--all", "--quiet", "--filter", f"label={label}"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    yield listed
    assert listed() == []


CORE = """
[dependency-groups]
checks = ["six"]

[tool.cibuildwheel]
before-all = "sh scripts/prepare.sh {package}"
config-settings = { abi3 = "" }
# auditwheel refuses an abi3 module that links no libc.
environment = { CFLAGS = "-DANSWER=$(echo 7) -Wl,--no-as-needed" }
test-sources = ["data"]
test-groups = ["checks"]
test-command = "python {package}/not-in-sdist/check.py {wheel}"

[[tool.cibuildwheel.overrides]]
select = "cp311-*"
inherit.environment = "append"
environment = { FROM_OVERRIDE = "yes" }
"""
PREPARE = """\
set -e
test -f "$1/pyproject.toml"
printf prepared > /prepared.txt
echo "in the project:" $(ls -A /project)
"""
HOOK = """\
import os, six
seen = [six.NAME, os.environ["FROM_OVERRIDE"], os.environ["FROM_USER"]]
seen.append(open("/prepared.txt").read())
files["core/seen.txt"] = " ".join(seen).encode()
"""
CHECK = """\
import hashlib, os, pathlib, sys
import six
from core import _native
assert (_native.answer(), six.NAME, os.listdir("data")) == (7, "six", ["input.txt"])
digest = hashlib.sha256(pathlib.Path(sys.argv[1]).read_bytes()).hexdigest()
print(f"3.{sys.version_info.minor} tested {digest}")
"""
FAULTY = """
[tool.cibuildwheel]
build-frontend = "build; args: --no-isolation"

[[tool.cibuildwheel.overrides]]
select = "cp312-*"
repair-wheel-command = "exit 9"
"""
FLAKY = """
[tool.cibuildwheel]
build-frontend = "build[uv]"

[[tool.cibuildwheel.overrides]]
select = "cp312-*"
environment = { CFLAGS = "--no-such-flag" }
"""


def write_monorepo(root):
    """The sibling has the name of a package on PyPI, whose version there is higher."""
    files = {
        "scripts/prepare.sh": PREPARE,
        "data/input.txt": "",
        ".nox/big": "",
        "env/pyvenv.cfg": "",
    }
    samples.write(samples.monorepo(root), files)
    samples.package(root / "packages/six", "six")
    samples.package(
        root / "packages/the core",
        "core",
        native=True,
        needs=["six"],
        builds_with=["six"],
        toml=CORE,
        files={"hook.py": HOOK, "not-in-sdist/check.py": CHECK},
    )
    false_row = {"hook.py": 'rows["faulty/__init__.py"] = "sha256=" + "A" * 43 + ",16"'}
    samples.package(root / "packages/faulty", "faulty", native=True, toml=FAULTY, files=false_row)
    tests = {"tests/test_it.py": "def test_good(): import flaky._native\ndef test_bad(): 1 / 0\n"}
    samples.package(root / "packages/flaky", "flaky", native=True, toml=FLAKY, files=tests)
    return root


def test_a_monorepo_is_built_checked_and_tested(containers, cli, tmp_path, monkeypatch):
    root = write_monorepo(tmp_path / "mono répo")
    monkeypatch.setenv("CIBW_ENVIRONMENT_LINUX", "FROM_USER=too")
    monkeypatch.setenv("CIBW_INHERIT", "environment-linux: append")
    selection = ("--target", CP311, "--target", CP312)
    packages = ("--package", "core", "--package", "faulty", "--package", "flaky")
    ran = cli("run", root, *BUILDER, *selection, *packages, "--jobs", 3, expect=1)
    out = root / ".wheelbench"

    assert ran.one("build", "six")["builder"] == "local"
    first, later = ran.one("build", "core", CP311), ran.one("build", "core", CP312)
    assert (first["status"], first["builder"]) == ("passed", "cibuildwheel"), first
    assert "-cp311-abi3-manylinux" in first["wheel"]
    assert (later["wheel"], later["reason"]) == (
        first["wheel"],
        f"the wheel for {CP311} serves it too",
    )
    wheel = out / "wheels" / first["wheel"]
    assert zipfile.ZipFile(wheel).read("core/seen.txt") == b"six yes too prepared"
    log = (out / "logs/core" / CP311 / "build.log").read_text()
    assert "in the project: data packages pyproject.toml scripts\n" in log
    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
    for version, target in ("3.11", CP311), ("3.12", CP312):
        tested = ran.one("test", "core", target)
        assert (tested["status"], tested["runner"]) == ("passed", "podman"), tested
        assert f"{version} tested {digest}" in (out / "logs/core" / target / "test.log").read_text()

    # auditwheel hides the fault on one target, and the repair fails on the other.
    for target in CP311, CP312:
        assert "faulty wheel" in ran.one("build", "faulty", target)["reason"]
        assert [each["code"] for each in ran.one("verify", "faulty", target)["findings"]] == [
            "record-hash"
        ]

    assert ran.one("build", "flaky", CP312)["reason"] == "building the wheel exited with status 1"
    failed = ran.one("test", "flaky", CP311)
    assert failed["status"] == "failed"
    assert failed["reason"].endswith(": 1 failed, 1 passed")
    kept = sorted(path.name.partition("-")[0] for path in (out / "wheels").iterdir())
    assert kept == ["core", "flaky", "six"]

    only_core = (*BUILDER, "--target", CP311, "--package", "core")
    again = cli("test", root, *only_core, expect=0)
    assert not again.one("build", "core")["cached"]
    assert again.one("test", "core")["runner"] == "podman"
    given = cli("test", root, *only_core, "--wheels", out / "wheels", expect=0)
    assert [each["step"] for each in given.outcomes] == ["test", "old-cpu"]
    assert given.one("test")["runner"] == "podman"
    samples.write(root, {"scripts/prepare.sh": "exit 4\n"})
    changed = cli("build", root, *only_core, expect=1)
    assert changed.one("build", "core")["reason"] == "before-all exited with status 4"


def test_the_container_judges_the_wheel_as_the_local_builder_does(containers, cli, tmp_path):
    root = samples.monorepo(tmp_path / "root")
    check = "import sys; sys.path[:0] = ['packages/sound/src', sys.argv[1]]\n"
    check += "import importlib.util, sound\n"
    check += "assert sound.__version__ == '1.0' and not importlib.util.find_spec('left_out')"
    options = {
        "sound": {
            "before-test": "pip install {package}",
            "test-sources": ["packages/sound"],
            "test-command": "python {package}/check.py {package}/src",
        },
        "needy": {"test-requires": ["six"], "test-command": "true"},
        "idle": {"test-command": "python -m unittest discover {package} || true"},
    }
    for name, table in options.items():
        files = {"check.py": check, "src/left_out.py": ""}
        targets.project(root / "packages" / name, table, name=name, files=files)
        code = {"needy/__init__.py": "import six"} if name == "needy" else {}
        targets.draft(CP311, name, code).write(root / "dist")
    ran = cli(*targets.arguments(root, CP311), "--builder", "cibuildwheel", expect=1)
    assert ran.one("test", "sound")["status"] == "passed", ran.one("test", "sound")["log_tail"]
    assert ran.one("test", "needy")["findings"][0]["code"] == "import-failed"
    assert ran.one("test", "idle")["reason"] == "the test command ran no test: unittest ran 0"
    repeated = "passed" if shutil.which("qemu-x86_64") else "skipped"
    assert ran.one("old-cpu", "sound")["status"] == repeated


@samples.slow
def test_the_tokenizer_is_built_repaired_and_tested(containers, cli, tmp_path):
    selection = ("--package", "spoke-tokenizers", "--target", CP312, "--target", CP314)
    ran = cli("test", ROOT, *BUILDER, *selection, "--out", tmp_path / "out", expect=0)
    wheels = [ran.one("build", target=target)["wheel"] for target in (CP312, CP314)]
    assert "-cp312-abi3-manylinux" in wheels[0]
    assert wheels[1] == wheels[0]
    for target in CP312, CP314:
        tested = ran.one("test", target=target)
        assert (tested["status"], tested["runner"]) == ("passed", "podman")
        assert " passed" in tested["reason"]
    verdict = cli("verify", tmp_path / "out/wheels", "--format", "json", cwd=ROOT, expect=0)
    assert not verdict.one("verify")["findings"]
    with zipfile.ZipFile(tmp_path / "out/wheels" / wheels[0]) as archive:
        boms = [archive.read(name) for name in archive.namelist() if "/sboms/" in name]
    assert any(b"pkg:pypi/nanobind@" in bom for bom in boms)


@pytest.fixture
def endless(tmp_path):
    toml = '[tool.cibuildwheel]\nbefore-all = "echo wait$((1 + 1)); sleep 600"'
    return samples.package(tmp_path / "demo", native=True, toml=toml)


def test_the_time_limit_leaves_no_container(containers, cli, endless):
    ran = cli("build", endless, *BUILDER, "--target", CP311, "--timeout", 15, expect=1)
    assert "time limit" in ran.one("build")["reason"]
    assert containers() == []


def test_ctrl_c_leaves_no_container(containers, endless):
    log = endless / ".wheelbench/logs/demo" / CP311 / "build.log"
    command = [sys.executable, "-m", "wheelbench", "build", endless, *BUILDER, "--target", CP311]

    def hear_ctrl_c():  # which a shell has a background job ignore
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, preexec_fn=hear_ctrl_c) as child:
        try:
            deadline = time.monotonic() + 300
            while not (log.exists() and "wait2" in log.read_text()):
                assert child.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.2)
            assert len(containers()) == 1
        finally:
            child.send_signal(signal.SIGINT)
        assert child.wait(60) == 130
    assert containers() == []


MESON = {
    "pyproject.toml": """\
[build-system]
requires = ["meson-python"]
build-backend = "mesonpy"

[project]
name = "demo"
version = "1.0"

[tool.cibuildwheel]
before-build = "cd / # It stays in another folder."
before-all = "echo '#define ANSWER 7' > /usr/include/from_before_all.h"
""",
    "meson.build": """\
project('demo', 'c')
meson.get_compiler('c').has_header('from_before_all.h', required: true)
import('python').find_installation(pure: false).extension_module('_native', 'a.c', install: true)
""",
    "a.c": f"#include <from_before_all.h>\n{samples.EXTENSION}",
}


@samples.slow
def test_an_sdist_that_needs_before_all_is_made_in_the_container(containers, cli, tmp_path):
    samples.commit(samples.write(tmp_path, MESON))
    built = cli("build", *BUILDER, "--target", CP311, expect=0).one("build")
    assert "cibuildwheel makes it" in built["notes"][0]
    with tarfile.open(tmp_path / ".wheelbench/sdists/demo-1.0.tar.gz") as sdist:
        files = {each.name.partition("/")[2] for each in sdist if each.isfile()}
    assert files == {*MESON, "PKG-INFO"}
