"""Every Python here comes from a mirror in a folder. A real one is made by ci/musl_mirror.py."""

import json
import shutil
import subprocess
import tarfile
from importlib.util import find_spec

import pytest

import samples
import targets
from wheelbench.errors import UnavailableError
from wheelbench.process import Task
from wheelbench.storage import sha256_of, tools_folder
from wheelbench.target import Target, host_target
from wheelbench.target.musl import musl_loader, musl_python, require_musl_python

pytestmark = pytest.mark.skipif(
    not (host_target().platform == "manylinux_x86_64" and find_spec("ziglang"))
    or not shutil.which("apt-get"),
    reason="this needs x86_64 Linux with apt-get, and the zig extra",
)

TARGET = Target.parse("cp311-musllinux_x86_64")
REAL_MIRROR = tools_folder() / "musl-mirror"
# 0xCBF43926 is CRC-32's check value.
PROGRAM = """\
int printf(const char *, ...);
void exit(int);
unsigned long crc32(unsigned long, const char *, unsigned);
__attribute__((force_align_arg_pointer)) void _start(void) {
  printf("%lX", crc32(0, "123456789", 9));
  exit(0);
}
"""
TESTS = """\
import subprocess, sys, sysconfig

def test_it_is_musl():
    import markupsafe._speedups
    assert markupsafe._speedups.__file__.endswith("-linux-musl.so")
    assert "libc.so.6" not in open("/proc/self/maps").read()

def test_an_sdist_is_compiled_for_it():
    import helper._native
    assert b"libc.so.6" not in open(helper._native.__file__, "rb").read()

def test_a_child_is_too():
    code = "import sysconfig; print(sysconfig.get_config_var('SOABI'))"
    assert subprocess.check_output([sys.executable, "-c", code]).endswith(b"-musl\\n")

def test_a_program_from_a_wheel_starts():
    assert subprocess.check_output(["ninja", "--version"]).startswith(b"1.")
"""


@pytest.fixture
def task(tmp_path):
    with Task(tmp_path / "log", 900) as task:
        yield task


@pytest.fixture
def mirror(tmp_path, own_cache, monkeypatch):
    """Return a function that offers a program to uv as Python 3.11.99, and gives its archive."""
    monkeypatch.delenv("UV_PYTHON_DOWNLOADS")
    monkeypatch.delenv("UV_PYTHON_INSTALL_MIRROR", raising=False)
    index, archive = tmp_path / "downloads.json", tmp_path / "python.tar.gz"
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS_JSON_URL", index.as_uri())

    def offer(program):
        data = "# system configuration generated and used by the sysconfig module\n"
        data += "build_time_vars = {}\n"
        files = {"lib/python3.11/_sysconfigdata__linux_x86_64-linux-musl.py": data}
        prefix = samples.write(tmp_path / "python", {**files, "bin/python3.11": ""})
        (prefix / "bin/python3.11").write_bytes(program)
        (prefix / "bin/python3").symlink_to("python3.11")
        with tarfile.open(archive, "w:gz") as packed:
            packed.add(prefix, "python")
        entry = {"name": "cpython", "os": "linux", "libc": "musl", "variant": None}
        entry["arch"] = {"family": "x86_64", "variant": None}
        entry |= {"major": 3, "minor": 11, "patch": 99, "prerelease": ""}
        entry |= {"url": archive.as_uri(), "sha256": sha256_of(archive)}
        index.write_text(json.dumps({"cpython-3.11.99-linux-x86_64-musl": entry}))
        return archive

    yield offer
    for folder in tools_folder().glob("musl/pythons/cpython-3.11.99-*/"):
        shutil.rmtree(folder)


def test_a_download_starts_with_the_supplied_musl_and_zlib(task, mirror, tmp_path):
    try:
        loader = musl_loader(task, TARGET)
    except UnavailableError as error:
        pytest.skip(str(error))
    libraries = [f"-L{loader.parent}", "-Wl,--no-as-needed", "-l:libz.so.1", f"-l:{loader.name}"]
    flags = ["-nostdlib", "-Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.1", *libraries]
    archive = mirror(targets.compiled(tmp_path, ["cc"], PROGRAM, *flags))
    assert subprocess.check_output([musl_python(task, TARGET)]) == b"CBF43926"
    archive.unlink()
    assert subprocess.check_output([musl_python(task, TARGET)]) == b"CBF43926"


def test_a_static_python_is_refused(task, mirror, tmp_path):
    mirror(targets.compiled(tmp_path, ["cc"], "void _start(void) {}", "-nostdlib", "-static"))
    with pytest.raises(UnavailableError, match="linked statically"):
        musl_python(task, TARGET)


@pytest.mark.parametrize(
    ("fault", "target", "cause"),
    [
        (lambda archive: archive.unlink(), TARGET, "-musl: failed to query metadata of file"),
        (lambda archive: archive.with_name("downloads.json").unlink(), TARGET, "uv cannot list"),
        (lambda archive: None, "cp312-musllinux_x86_64", "uv has no Python for cp312-musl"),
    ],
    ids=["archive", "index", "version"],
)
def test_a_python_that_cannot_be_had_skips_the_tests(cli, mirror, tmp_path, fault, target, cause):
    fault(mirror(b""))
    folder = targets.project(tmp_path / "demo", {})
    targets.Draft().write(folder / "dist")
    outcome = targets.outcome_of(cli, folder, target)
    assert outcome["status"] == "skipped"
    assert cause in outcome["reason"]


def test_without_apt_the_system_has_to_have_the_loader(task, tmp_path, monkeypatch):
    monkeypatch.setenv("WHEELBENCH_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("wheelbench.target.musl.system_loader", lambda _: tmp_path / "ld-musl")
    with pytest.raises(UnavailableError, match=r"ld-musl is not installed.*install musl"):
        require_musl_python(task, TARGET)
    (tmp_path / "ld-musl").touch()
    require_musl_python(task, TARGET)
    assert musl_loader(task, TARGET) == tmp_path / "ld-musl"


def helper(folder):
    setup = "from setuptools import *\n"
    setup += "setup(name='helper', ext_modules=[Extension('helper._native', ['native.c'])])"
    source = samples.EXTENSION + "void *hold(size_t size) { return malloc(size); }"
    return samples.write(folder, {"setup.py": setup, "native.c": source})


@pytest.mark.parametrize(("cpu", "runner"), [("x86_64", "native"), ("aarch64", "qemu-aarch64")])
def test_real_tests_run_on_musl(cli, tmp_path, monkeypatch, cpu, runner):
    if not (REAL_MIRROR / cpu).exists():
        pytest.skip(f"`python ci/musl_mirror.py {cpu}` compiles the Python for this")
    monkeypatch.delenv("UV_PYTHON_DOWNLOADS")
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS_JSON_URL", (REAL_MIRROR / "downloads.json").as_uri())
    options = {"test-command": "pytest {project}/tests"}
    options["test-requires"] = ["pytest", "markupsafe", "ninja"]
    if runner == "native":
        options["test-requires"].append(str(helper(tmp_path / "helper")))
    else:
        options["test-command"] += " -k 'not sdist'"
    folder = targets.project(tmp_path / "a démo", options, files={"tests/test_musl.py": TESTS})
    targets.Draft(tag=f"py3-none-musllinux_1_2_{cpu}").write(folder / "dist")
    ran = cli(*targets.arguments(folder, f"cp311-musllinux_{cpu}"), "--require-run", expect=0)
    counts = "4 passed" if runner == "native" else "3 passed, 1 deselected"
    assert (ran.one("test")["runner"], ran.one("test")["reason"]) == (runner, counts)
    assert ran.one("old-cpu")["reason"].endswith(counts)
