"""Needed libraries are found as each loader would find them."""

import pytest

from verify.native import INIT, elf, fat, macho, pe
from verify.samples import LINUX, LINUX_SO, MAC, MAC_SO, MUSL, MUSL_SO, PYD, WINDOWS, native

MISSING, UNREACHABLE = "binary-needed-library", "binary-unreachable-library"
LIBS = "$ORIGIN/../demo.libs"
CHAIN = {"demo.libs/liba.so": elf(needed=["libb.so"]), "demo.libs/libb.so": elf()}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"rpath": LIBS}, ""),
        ({"rpath": "$ORIGIN:${ORIGIN}/../demo.libs/"}, ""),
        ({"runpath": LIBS}, UNREACHABLE),
        ({"rpath": LIBS, "runpath": LIBS}, UNREACHABLE),
        ({"rpath": "$ORIGIN"}, UNREACHABLE),
        ({}, UNREACHABLE),
    ],
)
def test_glibc_passes_on_rpath_but_not_runpath(options, expected):
    assert native(LINUX, {LINUX_SO: elf(needed=["liba.so"], **options), **CHAIN}) == expected


def test_musl_passes_on_runpath_too():
    assert native(MUSL, {MUSL_SO: elf(needed=["liba.so"], runpath=LIBS), **CHAIN}) == ""


def test_a_library_that_is_loaded_already_needs_no_search():
    extension = elf(needed=["liba.so", "libb.so"], runpath=LIBS)
    assert native(LINUX, {LINUX_SO: extension, **CHAIN}) == ""


def test_libraries_that_need_each_other_end_the_search():
    cycle = {"demo/liba.so": elf(needed=["libb.so"], rpath="$ORIGIN")}
    cycle["demo/libb.so"] = elf(needed=["liba.so", "libgone.so"], rpath="$ORIGIN")
    assert native(LINUX, cycle) == MISSING


def test_origin_is_the_folder_after_installation():
    def script(folder):
        return {"demo-1.0.data/scripts/tool": elf(program=True, needed=["liba.so"], rpath=folder)}

    assert native(LINUX, script("$ORIGIN/../lib/python3.12/site-packages/demo.libs") | CHAIN) == ""
    assert native(LINUX, script("$ORIGIN/../../demo.libs") | CHAIN) == UNREACHABLE


@pytest.mark.parametrize(
    ("library", "dependency", "expected"),
    [
        ("libz.so.1", "six", ""),
        ("libssl.so.3", "six", MISSING),
        ("libonnxruntime.so.1", "onnxruntime-gpu", "binary-dependency-library"),
        ("libarrow.so.2000", "pyarrow", "binary-dependency-library"),
        ("libcurl.so.4", "torch", MISSING),
        ("libcudart.so.12", "torch", "binary-dependency-library"),
        ("libc10.so", "torch", "binary-dependency-library"),
    ],
)
def test_a_dependency_with_a_like_name_may_supply_a_library(library, dependency, expected):
    files = {LINUX_SO: elf(needed=[library])}
    assert native(LINUX, files, f"Requires-Dist: {dependency}") == expected


def test_a_search_path_into_a_dependency_suggests_it():
    files = {LINUX_SO: elf(needed=["libx.so"], runpath="$ORIGIN/../some_other/lib")}
    assert native(LINUX, files, "Requires-Dist: some-other") == "binary-dependency-library"


def test_a_plain_linux_tag_promises_no_libraries():
    files = {LINUX_SO: elf(needed=["libssl.so.3"])}
    assert native("cp312-cp312-linux_x86_64", files) == "binary-host-library"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"needed": ["@loader_path/.dylibs/liba.dylib"]}, ""),
        ({"needed": ["@rpath/liba.dylib"], "rpath": ["@loader_path/.dylibs"]}, ""),
        ({"needed": ["@rpath/liba.dylib"], "rpath": ["@loader_path"]}, UNREACHABLE),
        ({"needed": ["liba.dylib"], "rpath": ["@loader_path/.dylibs"]}, UNREACHABLE),
        ({"needed": ["/build/liba.dylib"]}, UNREACHABLE),
        ({"needed": ["/opt/homebrew/lib/libomp.dylib"]}, MISSING),
        ({"weak": ["/opt/homebrew/lib/libomp.dylib"]}, ""),
    ],
)
def test_dyld_follows_install_names(options, expected):
    assert native(MAC, {MAC_SO: macho(**options), "demo/.dylibs/liba.dylib": macho()}) == expected


def test_each_slice_needs_its_own_slice_of_a_library():
    needed = ["@loader_path/liba.dylib"]
    extension = fat(macho("x86_64", needed=needed), macho(needed=needed))
    files = {MAC_SO: extension, "demo/liba.dylib": macho()}
    assert native("cp312-cp312-macosx_11_0_universal2", files) == MISSING


@pytest.mark.parametrize(
    ("library", "files", "expected"),
    [
        ("api-ms-win-crt-heap-l1-1-0.dll", {}, ""),
        ("VCRUNTIME140.dll", {}, ""),
        ("MSVCP140.dll", {}, "binary-host-library"),
        ("ucrtbased.dll", {}, MISSING),
        ("libstdc++-6.dll", {}, MISSING),
        ("A.DLL", {"demo/a.dll": pe()}, ""),
        ("a.dll", {"demo.libs/a.dll": pe()}, UNREACHABLE),
        ("a.dll", {"demo.libs/a.dll": pe(), "demo/__init__.py": "os.add_dll_directory(x)"}, ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_windows_looks_beside_the_extension(library, files, expected):
    assert native(WINDOWS, {PYD: pe(imports={library: []}), **files}) == expected


def test_a_delay_loaded_dll_may_be_absent():
    assert native(WINDOWS, {PYD: pe(delayed=["nvcuda.dll"])}) == ""


@pytest.mark.parametrize(
    ("extra", "expected"), [("docs", MISSING), ("yaml", "binary-dependency-library")]
)
def test_an_extra_for_development_supplies_no_library(extra, expected):
    lines = f"Provides-Extra: {extra}", f"Requires-Dist: pyyaml; extra == '{extra}'"
    assert native(LINUX, {LINUX_SO: elf(needed=["libyaml-0.so.2"])}, *lines) == expected


UNLINKED = "binary-python-library"
THIN = {"imports": {"core.dll": ["start"]}}
CTYPES = {"demo/__init__.py": "ctypes.CDLL(path)"}


@pytest.mark.parametrize(
    ("options", "files", "expected"),
    [
        ({}, {}, UNLINKED),
        ({"imports": {"VCRUNTIME140.dll": ["memcpy"]}}, CTYPES, UNLINKED),
        ({"exports": [*INIT, "encrypt"]}, {}, UNLINKED),
        (THIN, {"demo/core.dll": pe(python=False, exports=["start"], **THIN)}, UNLINKED),
        (THIN, {"demo/core.dll": pe(exports=[*INIT, "start"])}, ""),
        ({"delayed": ["python312.dll"]}, {}, ""),
        ({"exports": [*INIT, "encrypt"]}, CTYPES, ""),
    ],
)
def test_a_pyd_has_to_reach_pythons_dll(options, files, expected):
    assert native(WINDOWS, {PYD: pe(python=False, **options), **files}) == expected


def test_a_dependencys_dll_may_lead_to_python():
    files = {PYD: pe(python=False, imports={"torch_python.dll": ["start"]})}
    assert native(WINDOWS, files, "Requires-Dist: torch") == "binary-dependency-library"


@pytest.mark.parametrize(
    ("python", "name", "expected"),
    [
        ("cp312-cp312", "_fast.pyd", UNREACHABLE),
        ("cp37-abi3", "_fast.pyd", UNREACHABLE),
        ("cp37-cp37m", "_fast.pyd", ""),
        ("cp312-cp312", "plugin.dll", ""),
    ],
)
def test_an_import_searches_path_only_before_python_3_8(python, name, expected):
    files = {f"demo/{name}": pe(imports={"a.dll": []}), "demo.libs/a.dll": pe()}
    files["demo/__init__.py"] = 'os.environ["PATH"] += libs'
    assert native(f"{python}-win_amd64", files) == expected
