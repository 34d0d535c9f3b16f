"""A library that one package of a workspace ships, and another links."""

import sys

import pytest

import samples
from crossing import NEEDS_ZIG, run
from targets import ARM, HOST, WINDOWS, needs_arm, needs_wine
from wheelbench.wheel import read_wheel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the samples use GNU's options")

SHIPS = """\
import os, subprocess, sys
name = {"win32": "seven.dll", "darwin": "libseven.dylib"}.get(sys.platform, "libseven.so")
known_as = {"linux": [f"-Wl,-soname,{name}"], "darwin": ["-install_name", f"@rpath/{name}"]}
options = known_as.get(sys.platform, ["-Wl,--out-implib,seven.lib"])
subprocess.run([os.environ.get("CC", "cc"), "-shared", "-fPIC", "seven.c", "-o", name, *options])
for each in filter(os.path.exists, [name, "seven.lib"]):
    files[f"other_name/lib/{each}"] = open(each, "rb").read()
"""
LINKS = """\
import other_name
from setuptools import Extension, setup
folder = f"{other_name.__path__[0]}/lib"
options = {"libraries": ["seven"], "library_dirs": [folder], "runtime_library_dirs": [folder]}
setup(ext_modules=[Extension("_native", ["native.c"], **options)])
"""
DEPENDENT = """\
[build-system]
requires = ["setuptools", "base"]
[project]
name = "dependent"
version = "1.0"
license = "MIT"
dependencies = {dependencies}
[tool.cibuildwheel]
test-command = 'python -c "import _native; assert _native.answer() == 7"'
"""


def workspace(folder, dependencies):
    samples.monorepo(folder, 'old-cpus = { aarch64 = "", x86_64 = "" }')
    files = {"hook.py": SHIPS, "seven.c": "int seven(void) { return 7; }\n"}
    files["src/other_name/__init__.py"] = ""
    samples.package(folder / "packages/base", "base", native=True, files=files)
    source = f"int seven(void);\n#define ANSWER seven()\n{samples.EXTENSION}"
    pyproject = DEPENDENT.format(dependencies=dependencies)
    files = {"pyproject.toml": pyproject, "setup.py": LINKS, "native.c": source}
    samples.write(folder / "packages/dependent", files)
    return folder


def binaries_of_dependent(folder):
    [wheel] = folder.glob(".wheelbench/wheels/dependent-*.whl")
    return read_wheel(wheel).binaries


@pytest.mark.parametrize(
    "target",
    [
        HOST,
        pytest.param(ARM, marks=[*NEEDS_ZIG, needs_arm], id="qemu"),
        pytest.param(WINDOWS, marks=[*NEEDS_ZIG, needs_wine], id="wine"),
    ],
)
def test_a_siblings_library_is_found_and_not_copied(cli, tmp_path, target):
    folder = workspace(tmp_path / "both", ["base"])
    ran = run(cli, folder, target)
    assert not ran.one("verify", "dependent", target)["findings"]
    [binary] = binaries_of_dependent(folder)
    assert binary.search_paths == (() if target == WINDOWS else ("$ORIGIN/other_name/lib",))
    cli("verify", folder / ".wheelbench/wheels", "--strict", expect=0)
    [alone] = folder.glob(".wheelbench/wheels/dependent-*.whl")
    assert "binary-needed-library" in cli("verify", alone, expect=1).stdout


@pytest.mark.parametrize("target", [pytest.param("cp312-macosx_arm64", marks=NEEDS_ZIG)])
def test_on_macos_the_library_is_named_from_its_user(cli, tmp_path, target):
    folder = workspace(tmp_path / "both", ["base"])
    cli("build", folder, "--target", target, expect=0)
    [binary] = binaries_of_dependent(folder)
    assert "@loader_path/other_name/lib/libseven.dylib" in binary.needed
    assert binary.search_paths == ()


def test_the_library_of_a_sibling_that_only_builds_is_bundled(cli, tmp_path):
    folder = workspace(tmp_path / "both", [])
    run(cli, folder, HOST)
    assert any("libseven" in binary.path for binary in binaries_of_dependent(folder))
