"""Real cross builds. Only aarch64 Linux and win_amd64 get C++, for which zig must build libc++."""

import io
import shutil
import subprocess
import sys
import zipfile

import pefile
import pytest
from elftools.elf.elffile import ELFFile
from packaging.utils import parse_wheel_filename

import samples
from crossing import NEEDS_ZIG, build, built_wheel
from samples import slow
from wheelbench.build.zig.payload.driver import link_arguments
from wheelbench.target import host_target
from wheelbench.wheel import read_wheel

pytestmark = NEEDS_ZIG

LIBC = {"memcmp", "memcpy", "memset", "strlen", "expf", "log", "sin"}
# The 128-bit division comes from zig's runtime, and brings the rest of that along.
SOURCE = """\
#include <Python.h>
#include <math.h>
#include <string.h>
static PyObject *mix(PyObject *self, PyObject *argument) {
  char *a = PyBytes_AsString(argument);
  size_t size = strlen(a);
  char *b = PyMem_Malloc(size * 2);
  memset(b, 'a', size * 2);
  memcpy(b, a, size / 2);
  unsigned __int128 wide = ((unsigned __int128)size << 70) / (size + a[0]);
  double sum = expf(memcmp(a, b, size) > 0 ? size : 0) + log(size) + sin(a[0]) + (double)wide;
  PyMem_Free(b);
  return Py_BuildValue("(ds)", sum, __FILE__);
}
static PyMethodDef methods[] = {{"mix", mix, METH_O, NULL}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "demo", NULL, -1, methods};
PyMODINIT_FUNC PyInit_demo(void) { return PyModule_Create(&module); }
"""
VERSIONED = """\
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
python_add_library(demo MODULE demo.c WITH_SOABI)
"""
STABLE = """\
find_package(Python REQUIRED COMPONENTS Interpreter Development.SABIModule)
python_add_library(demo MODULE demo.c WITH_SOABI USE_SABI 3.12)
"""
ABI3 = '[tool.scikit-build]\nwheel.py-api = "cp312"\n'
NANOBIND = """\
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
NB_MODULE(demo, m) { m.def("same", [](std::string a, std::string b) { return a == b; }); }
"""


def project(folder, cmake=VERSIONED, toml="", language="C", requires="", files=None):
    pyproject = f"""\
[build-system]
requires = ["scikit-build-core>=1.2,<2", {requires}]
build-backend = "scikit_build_core.build"

[project]
name = "demo"
version = "1.0"
license = "MIT"
requires-python = ">=3.11"
{toml}
"""
    lists = f"""\
cmake_minimum_required(VERSION 3.18...4.2)
project(demo LANGUAGES {language})
{cmake}
install(TARGETS demo LIBRARY DESTINATION .)
"""
    sources = {"pyproject.toml": pyproject, "CMakeLists.txt": lists, "demo.c": SOURCE}
    return samples.write(folder / "a démo", {**sources, **(files or {})})


def extension(wheel):
    with zipfile.ZipFile(wheel) as archive:
        [name] = [name for name in archive.namelist() if name.endswith((".so", ".pyd"))]
        return name, archive.read(name)


def imports(wheel):
    """Return the functions that the extension leaves to the system's libraries."""
    _, data = extension(wheel)
    if data.startswith(b"MZ"):
        libraries = pefile.PE(data=data).DIRECTORY_ENTRY_IMPORT
        return {symbol.name.decode() for library in libraries for symbol in library.imports}
    if data.startswith(b"\x7fELF"):
        symbols = ELFFile(io.BytesIO(data)).get_section_by_name(".dynsym").iter_symbols()
        return {symbol.name for symbol in symbols if symbol["st_shndx"] == "SHN_UNDEF"}
    [binary] = read_wheel(wheel).binaries
    return binary.images[0].imports


@pytest.fixture(autouse=True)
def awkward_temporary_folder(tmp_path, monkeypatch):
    folder = tmp_path / "temp föld"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.delenv("MACOSX_DEPLOYMENT_TARGET", raising=False)


@pytest.mark.parametrize(
    ("platform", "tag", "name"),
    [
        ("manylinux_x86_64", "manylinux_2_17_x86_64", "demo.cpython-312-x86_64-linux-gnu.so"),
        ("manylinux_aarch64", "manylinux_2_17_aarch64", "demo.cpython-312-aarch64-linux-gnu.so"),
        pytest.param(
            "musllinux_x86_64",
            "musllinux_1_2_x86_64",
            "demo.cpython-312-x86_64-linux-musl.so",
            marks=slow,
        ),
        pytest.param(
            "musllinux_aarch64",
            "musllinux_1_2_aarch64",
            "demo.cpython-312-aarch64-linux-musl.so",
            marks=slow,
        ),
        ("win_amd64", "win_amd64", "demo.cp312-win_amd64.pyd"),
        pytest.param("win_arm64", "win_arm64", "demo.pyd", marks=slow),
        pytest.param(
            "macosx_x86_64", "macosx_11_0_x86_64", "demo.cpython-312-darwin.so", marks=slow
        ),
        ("macosx_arm64", "macosx_11_0_arm64", "demo.cpython-312-darwin.so"),
    ],
)
def test_every_platform_builds_and_leaves_libc_in_place(cli, tmp_path, platform, tag, name):
    folder = project(tmp_path, STABLE, ABI3) if platform == "win_arm64" else project(tmp_path)
    # One platform for each of zig's linkers is built twice.
    twice = platform in ("manylinux_aarch64", "win_amd64", "macosx_arm64")
    options = ["--toolchain", "zig", *["--check-reproducible"] * twice]
    wheel = built_wheel(cli, folder, f"cp312-{platform}", *options)
    platforms = {each.platform for each in parse_wheel_filename(wheel.name)[3]}
    assert {each for each in platforms if "manylinux2014" not in each} == {tag}
    assert extension(wheel)[0] == name
    assert imports(wheel) >= LIBC
    assert b"wheelbench-" not in extension(wheel)[1]


@pytest.mark.parametrize(
    ("target", "name", "runner"),
    [
        ("cp314t-manylinux_aarch64", "demo.cpython-314t-aarch64-linux-gnu.so", "qemu-aarch64"),
        ("cp314t-win_amd64", "demo.cp314t-win_amd64.pyd", "wine"),
        pytest.param("cp314t-macosx_arm64", "demo.cpython-314t-darwin.so", "", marks=slow),
        pytest.param("cp314t-win_arm64", "demo.cp314t-win_arm64.pyd", "", marks=slow),
        pytest.param("cp314-win_arm64", "demo.cp314-win_arm64.pyd", "", marks=slow),
    ],
)
def test_python_3_14_builds_with_and_without_the_gil(cli, tmp_path, target, name, runner):
    threading = "ifndef" if "t-" in target else "ifdef"
    source = f"{SOURCE}#{threading} Py_GIL_DISABLED\n#error the wrong headers\n#endif\n"
    toml = '[tool.wheelbench]\nold-cpus.aarch64 = ""\n[tool.cibuildwheel]\n'
    # On Windows this asks WMI, which crashes in wine.
    toml += """test-command = 'python -c "import platform; platform.machine()"'"""
    folder = project(tmp_path, toml=toml, files={"demo.c": source})
    wheel = built_wheel(cli, folder, target)
    assert (read_wheel(wheel).name.target, extension(wheel)[0]) == (target, name)
    if runner and shutil.which(runner):
        ran = cli("test", folder, "--wheels", wheel.parent, "--target", target, "--format", "json")
        outcome = ran.one("test")
        assert (outcome["status"], outcome["runner"]) == ("passed", runner)
        assert [each["code"] for each in outcome["findings"]] == ["import-enables-gil"]


@pytest.mark.parametrize("platform", ["win_amd64", pytest.param("manylinux_aarch64", marks=slow)])
def test_cmakes_older_policies_find_a_free_threaded_python(cli, tmp_path, platform):
    source = f"{SOURCE}#ifndef Py_GIL_DISABLED\n#error the wrong headers\n#endif\n"
    lists = project(tmp_path, files={"demo.c": source}) / "CMakeLists.txt"
    lists.write_text(lists.read_text().replace("3.18...4.2", "3.26"))
    wheel = built_wheel(cli, lists.parent, f"cp314t-{platform}")
    assert "314t" in extension(wheel)[0]


@slow
def test_a_32_bit_platform_gets_headers_with_its_own_sizes(cli, tmp_path):
    types = {"LONG": "long", "VOID_P": "void *", "SIZE_T": "size_t", "TIME_T": "time_t"}
    types |= {"OFF_T": "off_t", "LONG_DOUBLE": "long double", "PTHREAD_T": "pthread_t"}
    source = SOURCE.replace("unsigned __int128", "uint64_t").replace("<< 70", "<< 40")
    source += "".join(f'_Static_assert(SIZEOF_{n} == sizeof({t}), "");' for n, t in types.items())
    toml = '[tool.cibuildwheel.linux]\narchs = ["i686"]'
    folder = project(tmp_path, toml=toml, files={"demo.c": source})
    wheel = built_wheel(cli, folder, "cp312-manylinux_i686")
    assert all(tag.version <= (2, 17) for tag in read_wheel(wheel).name.platform_tags)
    assert read_wheel(wheel).name.target == "cp312-manylinux_i686"
    assert extension(wheel)[0] == "demo.cpython-312-i386-linux-gnu.so"
    assert imports(wheel) >= LIBC


def test_a_zig_wheel_for_this_machine_runs(cli, tmp_path):
    wheel = built_wheel(cli, project(tmp_path), str(host_target()), "--toolchain", "zig")
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    code = "import demo; print(demo.mix(b'a')[0])"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path / "site")
    assert float(printed) == pytest.approx(2**70 / 98)


@slow
@pytest.mark.parametrize("platform", ["manylinux_aarch64", "win_amd64"])
def test_a_nanobind_project_builds(cli, tmp_path, platform):
    cmake = """\
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(demo STABLE_ABI demo.cpp)
"""
    folder = project(tmp_path, cmake, ABI3, "CXX", '"nanobind>=3.1,<4"', {"demo.cpp": NANOBIND})
    wheel = built_wheel(cli, folder, f"cp312-{platform}")
    assert "-cp312-abi3-" in wheel.name
    assert imports(wheel) >= {"memcpy", "strlen"}


def test_the_deployment_target_is_obeyed_and_delocate_is_replaced(cli, tmp_path):
    toml = """\
[tool.cibuildwheel.macos]
environment = { MACOSX_DEPLOYMENT_TARGET = "10.15" }
repair-wheel-command = "delocate-wheel -w {dest_dir} {wheel}"
"""
    outcome = build(cli, project(tmp_path, toml=toml), "cp312-macosx_x86_64")
    assert outcome["wheel"].endswith("-macosx_10_15_x86_64.whl")
    assert "repairwheel stood in for delocate" in outcome["notes"][0]


def test_a_repair_command_that_runs_here_is_obeyed(cli, tmp_path):
    marker = tmp_path / "repaired"
    toml = f"""\
[tool.cibuildwheel.windows]
repair-wheel-command = "delvewheel repair -w {{dest_dir}} {{wheel}} && touch '{marker}'"
"""
    built_wheel(cli, project(tmp_path, toml=toml), "cp312-win_amd64")
    assert marker.exists()


def test_numpy_headers_describe_the_target(cli, tmp_path):
    cmake = VERSIONED.replace("Development.Module", "Development.Module NumPy")
    cmake += "target_link_libraries(demo PRIVATE Python::NumPy)"
    check = '#include <numpy/numpyconfig.h>\n_Static_assert(NPY_SIZEOF_LONG == 4, "long");\n'
    folder = project(tmp_path, cmake, requires='"numpy>=2"', files={"demo.c": SOURCE + check})
    built_wheel(cli, folder, "cp312-win_amd64")


@slow
def test_win_arm64_is_skipped_without_the_stable_abi(cli, tmp_path):
    outcome = build(cli, project(tmp_path), "cp312-win_arm64")
    assert outcome["status"] == "skipped"
    assert "only abi3 wheels for win_arm64" in outcome["reason"]


def test_a_compile_error_is_not_blamed_on_cross_building(cli, tmp_path):
    outcome = build(cli, project(tmp_path, files={"demo.c": "oops"}), "cp312-manylinux_aarch64")
    assert outcome["status"] == "failed"
    assert "cibuildwheel" not in outcome["reason"]


def test_the_host_toolchain_skips_another_platform(cli, tmp_path):
    folder = samples.package(tmp_path / "demo", native=True)
    outcome = build(cli, folder, "cp312-manylinux_aarch64", "--toolchain", "host")
    assert outcome["status"] == "skipped"
    assert "the host's compiler cannot" in outcome["reason"]


def test_a_missing_extra_gives_the_install_command(cli, tmp_path, monkeypatch):
    hide = "import sys\nsys.modules['ziglang'] = None\n"
    monkeypatch.setenv(
        "PYTHONPATH", str(samples.write(tmp_path / "site", {"sitecustomize.py": hide}))
    )
    ran = cli(
        "build", project(tmp_path), "--target", "cp312-win_amd64", "--format", "json", expect=3
    )
    assert "pip install '.[zig]'" in ran.one("build")["reason"]


def test_a_wrong_deployment_target_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", "ventura")
    outcome = build(cli, project(tmp_path), "cp312-macosx_arm64")
    assert outcome["status"] == "failed"
    assert "MACOSX_DEPLOYMENT_TARGET is 'ventura'" in outcome["reason"]


def test_a_link_takes_no_option_that_makes_zig_compile_its_libraries_again():
    given = ["-O3", "-g", "-ggdb3", "-shared", "a.o", "-o", "a.so", "-lgcc"]
    assert link_arguments(given, "x86_64-windows-gnu") == given[3:]
