"""The rules of each loader's search, one case for each."""

import pytest

from verify.native import elf, fat, macho, pe
from verify.samples import LINUX, LINUX_SO, MAC, MAC_SO, PYD, WINDOWS, native

MISSING, UNREACHABLE = "binary-needed-library", "binary-unreachable-library"
LIBS = "$ORIGIN/../demo.libs"


def module(*needed, **options):
    return {LINUX_SO: elf(needed=needed, **options)}


def second_module(*needed):
    return {"demo/_two.abi3.so": elf(needed=needed, exports=["PyInit__two"])}


def library(name, *needed, **options):
    return {f"demo.libs/{name}": elf(needed=needed, exports=(), **options)}


def mac_program(**options):
    return macho(exports=(), program=True, **options)


B = library("libb.so")
A_FINDS_C = library("liba.so", "libc2.so", runpath="$ORIGIN") | library("libc2.so")
GLIBC = {
    "$ORIGIN is a whole word": (module("libb.so", rpath="$ORIGINAL/../demo.libs") | B, UNREACHABLE),
    "names have a case": (module("libB.so", rpath=LIBS) | B, MISSING),
    "data is installed at the prefix": (
        module("libb.so", rpath="$ORIGIN/../../..") | {"demo-1.0.data/data/lib/libb.so": elf()},
        "",
    ),
    "site-packages may be under lib64": (
        module("libb.so", rpath="$ORIGIN/../../../../lib64/python3.12/site-packages/demo.libs") | B,
        "",
    ),
    "the module answers to its soname": (
        module("liba.so", rpath=LIBS, soname="libself.so") | library("liba.so", "libself.so"),
        "",
    ),
    "a loaded library answers to its soname": (
        module("liba.so", "libb.so", runpath=LIBS)
        | library("liba.so", soname="liba.so.1")
        | library("libb.so", "liba.so.1"),
        "",
    ),
    "an earlier library loads for a later one": (
        module("liba.so", "libb.so", runpath=LIBS) | A_FINDS_C | library("libb.so", "libc2.so"),
        "",
    ),
    "a later library loads too late": (
        module("libb.so", "liba.so", runpath=LIBS) | A_FINDS_C | library("libb.so", "libc2.so"),
        UNREACHABLE,
    ),
    "RUNPATH hides the own RPATH": (
        module("libb.so", rpath=LIBS, runpath="$ORIGIN") | B,
        UNREACHABLE,
    ),
    "RUNPATH hides an inherited RPATH": (
        module("liba.so", rpath=LIBS) | library("liba.so", "libb.so", runpath="$ORIGIN/x") | B,
        UNREACHABLE,
    ),
    "RPATH passes through a library with a RUNPATH": (
        module("liba.so", rpath=LIBS) | A_FINDS_C | library("libc2.so", "libb.so") | B,
        "",
    ),
    "the own RPATH comes before an inherited one": (
        module("liba.so", rpath=LIBS)
        | library("liba.so", "libb.so", rpath="$ORIGIN/new")
        | library("new/libb.so", "libd.so")
        | library("libd.so")
        | B,
        "",
    ),
    "a module that another links is also imported alone": (
        module("_two.abi3.so", rpath=f"$ORIGIN:{LIBS}") | second_module("libb.so") | B,
        UNREACHABLE,
    ),
    "a module cannot count on another's libraries": (
        module("libb.so", rpath=LIBS) | second_module("libb.so") | B,
        UNREACHABLE,
    ),
    "nor can a program": (
        module("libb.so", rpath=LIBS) | {"demo/tool": elf(needed=["libb.so"], program=True)} | B,
        UNREACHABLE,
    ),
    "a plugin can": (library("libplugin.so", "libb.so") | module("libb.so", rpath=LIBS) | B, ""),
    "a linked library is loaded through what links it": (
        library("liba.so", "libb.so") | B | library("libtop.so", "liba.so", rpath="$ORIGIN"),
        "",
    ),
    "a bundled Python has to be reachable": (
        module("libpython3.12.so.1.0") | library("libpython3.12.so.1.0"),
        UNREACHABLE,
    ),
}


@pytest.mark.parametrize("case", GLIBC)
def test_glibcs_search(case):
    files, expected = GLIBC[case]
    assert native(LINUX, files) == expected


def test_executable_path_is_a_programs_folder_and_not_a_modules():
    needed, files = ["@executable_path/liba.dylib"], {"demo/liba.dylib": macho()}
    assert native(MAC, {"demo/tool": mac_program(needed=needed), **files}) == ""
    assert native(MAC, {MAC_SO: macho(needed=needed), **files}) == UNREACHABLE


def test_loader_path_means_another_file_in_another_folder():
    beside = "@loader_path/libb.dylib"
    files = {MAC_SO: macho(needed=[beside, "@loader_path/sub/liba.dylib"])}
    files |= {"demo/libb.dylib": macho(), "demo/sub/liba.dylib": macho(needed=[beside])}
    assert native(MAC, files) == UNREACHABLE


def test_the_last_slice_is_followed_too():
    extension = fat(macho("x86_64"), macho(needed=["@loader_path/liba.dylib"]))
    assert native("cp312-cp312-macosx_11_0_universal2", {MAC_SO: extension}) == MISSING


def test_windows_does_not_look_in_site_packages():
    assert native(WINDOWS, {PYD: pe(imports={"a.dll": []}), "a.dll": pe()}) == UNREACHABLE


def test_add_dll_directory_helps_neither_a_program_nor_another_system():
    files = {"demo/__init__.py": "os.add_dll_directory(libs)"}
    program = {"demo/tool.exe": pe(imports={"a.dll": []}, exports=(), program=True)}
    assert native(WINDOWS, files | program | {"demo.libs/a.dll": pe()}) == UNREACHABLE
    both = "py3-none-manylinux_2_17_x86_64.win_amd64"
    assert UNREACHABLE in native(both, files | library("liba.so", "libb.so") | B)


@pytest.mark.parametrize(
    ("tag", "files", "dependency"),
    [
        (MAC, {MAC_SO: macho(needed=["/opt/lib/libarrow.dylib"])}, "pyarrow"),
        (LINUX, {"other/_fast.abi3.so": elf(needed=["libx.so"], runpath="$ORIGIN")}, "other"),
        (LINUX, module("libcore.so"), "some-core"),
    ],
    ids=["an absolute name", "the module's own folder", "a word that says nothing"],
)
def test_what_does_not_suggest_a_dependency(tag, files, dependency):
    assert native(tag, files, f"Requires-Dist: {dependency}") == MISSING
