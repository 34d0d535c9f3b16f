"""Each backend is cross-built, and its wheel is tested under qemu and wine."""

import json
import zipfile

import pytest

import samples
from crossing import NEEDS_ZIG, build, built_wheel, run
from targets import ARM, WINDOWS, needs_arm, needs_wine
from wheelbench.wheel import read_wheel

pytestmark = NEEDS_ZIG

MACOS = "cp312-macosx_arm64"
RUNNABLE = [pytest.param(ARM, marks=needs_arm), pytest.param(WINDOWS, marks=needs_wine)]
SEEN = {ARM: "linux posix Linux aarch64", WINDOWS: "win32 nt Windows AMD64"}
SEEN[MACOS] = "darwin posix Darwin arm64"
LONG = {ARM: 8, WINDOWS: 4}
SIZE = '#include <stdio.h>\nint main(void) { printf("%d", (int)sizeof(long)); return 0; }\n'


def project(folder, backend, requires, files, answer=42, toml=""):
    check = f"import _native; assert _native.answer() == {answer}"
    pyproject = f"""\
[build-system]
requires = {json.dumps(requires)}
build-backend = "{backend}"

[project]
name = "demo"
version = "1.0"
license = "MIT"
requires-python = ">=3.11"

[tool.wheelbench]
old-cpus.aarch64 = ""

[tool.cibuildwheel]
test-command = 'python -c "{check}"'
{toml}
"""
    sources = {"pyproject.toml": pyproject, "native.c": samples.EXTENSION, "size.c": SIZE}
    return samples.write(folder / "a démo", {**sources, **files})


def with_setuptools(folder, code, requires=(), files=None, **more):
    files = {"setup.py": f"from setuptools import Extension, setup\n{code}", **(files or {})}
    return project(folder, "setuptools.build_meta", ["setuptools", *requires], files, **more)


def with_cmake(folder, code, **more):
    lists = f"""\
cmake_minimum_required(VERSION 3.18...4.2)
project(demo LANGUAGES C)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
python_add_library(_native MODULE native.c WITH_SOABI)
install(TARGETS _native LIBRARY DESTINATION .)
{code}
"""
    backend, files = "scikit_build_core.build", {"CMakeLists.txt": lists}
    return project(folder, backend, ["scikit-build-core>=1.2,<2"], files, **more)


def member(folder, name):
    [wheel] = folder.glob(".wheelbench/wheels/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        return archive.read(name).decode().strip()


@pytest.fixture(autouse=True)
def awkward_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "temp föld").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp föld"))


@pytest.mark.parametrize("target", [*RUNNABLE, MACOS])
def test_setup_py_and_its_requirements_see_the_target(cli, tmp_path, target):
    code = """\
import importlib.util, os, platform, sys
seen = " ".join([sys.platform, os.name, platform.system(), platform.machine()])
has = [name for name in ("six", "idna") if importlib.util.find_spec(name)]
open("seen.py", "w").write(f"# {seen} {has}")
options = ["/DANSWER=7", "/O2", "/wd4244"] if sys.platform == "win32" else ["-DANSWER=7"]
libraries = ["Ws2_32"] if os.name == "nt" else ["m"]
extension = Extension("_native", ["native.c"], extra_compile_args=options, libraries=libraries)
setup(ext_modules=[extension], py_modules=["seen"])
"""
    requires = ["six; sys_platform == 'win32'", "idna; platform_machine == 'x86_64'"]
    folder = with_setuptools(tmp_path, code, requires, answer=7)
    if target == MACOS:
        built_wheel(cli, folder, target)
    else:
        run(cli, folder, target)
    assert member(folder, "seen.py") == f"# {SEEN[target]} {['six'] * (target == WINDOWS)}"
    assert build(cli, folder, target)["cached"]


@needs_wine
def test_an_abi3_extension_links_only_the_stable_dll(cli, tmp_path):
    code = """\
macros = [("Py_LIMITED_API", "0x030B0000")]
extension = Extension("_native", ["native.c"], define_macros=macros, py_limited_api=True)
setup(ext_modules=[extension], options={"bdist_wheel": {"py_limited_api": "cp311"}})
"""
    [binary] = read_wheel(built_wheel(cli, with_setuptools(tmp_path, code), WINDOWS)).binaries
    assert binary.path == "_native.pyd"
    assert [name for name in binary.needed if "python" in name] == ["python3.dll"]


@pytest.mark.parametrize("target", RUNNABLE)
@samples.slow
def test_meson_runs_its_check_on_the_target(cli, tmp_path, target):
    text = """\
project('demo', 'c')
size = meson.get_compiler('c').run(files('size.c')).stdout()
python = import('python').find_installation(pure: false)
python.extension_module('_native', 'native.c', c_args: '-DANSWER=' + size, install: true)
"""
    folder = project(tmp_path, "mesonpy", ["meson-python"], {"meson.build": text}, LONG[target])
    run(cli, folder, target)
    [wheel] = folder.glob(".wheelbench/wheels/*.whl")
    assert len([name for name in read_wheel(wheel).files if name.startswith("_native")]) == 1


def test_any_backend_that_asks_sysconfig_is_served(cli, tmp_path):
    wheel = built_wheel(cli, samples.package(tmp_path / "demo", native=True), ARM)
    [binary] = read_wheel(wheel).binaries
    assert binary.path == "demo/_native.cpython-312-aarch64-linux-gnu.so"
    assert binary.architectures == ("aarch64",)


IMPORT = (
    "add_custom_command(TARGET _native POST_BUILD VERBATIM COMMAND ${Python_EXECUTABLE} -c "
    '"import _native, platform; print(platform.machine(), _native.answer())" > imported.txt)\n'
    "install(FILES ${CMAKE_BINARY_DIR}/imported.txt DESTINATION .)\n"
)
PROGRAM = (
    "add_executable(tool size.c)\n"
    "add_custom_target(generated ALL $<TARGET_FILE:tool> > size.txt)\n"
    "install(FILES ${CMAKE_BINARY_DIR}/size.txt DESTINATION .)\n"
)
TRY_RUN = (
    "try_run(ran made ${CMAKE_BINARY_DIR} ${CMAKE_SOURCE_DIR}/size.c RUN_OUTPUT_VARIABLE size)\n"
    "target_compile_definitions(_native PRIVATE ANSWER=${size})\n"
)


@pytest.mark.parametrize("target", RUNNABLE)
def test_cmake_runs_and_imports_what_it_builds(cli, tmp_path, target):
    overrides = """\
[[tool.scikit-build.overrides]]
if.platform-system = "win32"
wheel.build-tag = "7"
cmake.args = ["-TClangCL", "-A", "x64"]
"""
    folder = with_cmake(tmp_path, IMPORT + PROGRAM + TRY_RUN, toml=overrides)
    wheel = built_wheel(cli, folder, target)
    assert member(folder, "size.txt") == str(LONG[target])
    assert member(folder, "imported.txt") == f"{SEEN[target].split()[-1]} {LONG[target]}"
    assert ("-1.0-7-" in wheel.name) == (target == WINDOWS)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (IMPORT, "imports the extension that it has just built"),
        (PROGRAM, "runs a program that it has just built"),
        (TRY_RUN.partition("\n")[0], "try_run"),
    ],
    ids=["import", "program", "try_run"],
)
def test_without_a_runner_such_a_build_is_told_why(cli, tmp_path, step, cause):
    outcome = build(cli, with_cmake(tmp_path, step), MACOS)
    assert outcome["status"] == "failed"
    assert cause in outcome["reason"]
    assert "--builder cibuildwheel" in outcome["reason"]


@pytest.mark.parametrize("optional", [False, True])
def test_an_extension_that_needs_a_framework_is_never_left_out(cli, tmp_path, optional):
    code = f"""\
apple = Extension("_apple", ["apple.c"], optional={optional})
setup(ext_modules=[Extension("_native", ["native.c"]), apple])
"""
    files = {"apple.c": "#include <CoreFoundation/CoreFoundation.h>\n"}
    outcome = build(cli, with_setuptools(tmp_path, code, files=files), MACOS)
    assert outcome["status"] == "failed"
    assert "it needs Apple's framework CoreFoundation" in outcome["reason"]
    assert not list(tmp_path.rglob("wheels/*.whl"))
