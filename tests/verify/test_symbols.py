"""Undefined symbols, on each platform."""

import pytest

from forge import Draft
from verify.native import elf, macho, pe
from verify.samples import (
    LINUX,
    LINUX_SO,
    MAC,
    MAC_SO,
    MUSL,
    MUSL_SO,
    PYD,
    WINDOWS,
    findings,
    native,
)

UNDEFINED = "binary-undefined-symbol"
LIBC = "/usr/lib/libSystem.B.dylib"


@pytest.mark.parametrize(
    ("symbol", "on_glibc_2_17", "on_musl", "on_macos"),
    [
        ("pow", True, True, True),
        ("PyList_New", True, True, True),
        ("inflate", True, True, True),
        ("forgotten", False, False, False),
        ("_ZN4demo9forgottenEv", False, False, False),
        ("PyLong_AsInt", False, False, False),  # New in Python 3.13.
        ("getrandom", False, True, False),  # New in glibc 2.25.
        ("__pow_finite", False, False, False),  # Withdrawn in glibc 2.31.
        ("gnu_get_libc_version", True, False, False),
        ("mach_absolute_time", False, False, True),
        ("_ZNSt3__15mutex4lockEv", False, False, True),
    ],
)
def test_each_platform_has_its_own_symbols(symbol, on_glibc_2_17, on_musl, on_macos):
    found = [
        native(LINUX, {LINUX_SO: elf(imports=[symbol])}),
        native(MUSL, {MUSL_SO: elf(imports=[symbol])}),
        native(MAC, {MAC_SO: macho(imports=[symbol])}),
    ]
    assert found == ["" if has else UNDEFINED for has in (on_glibc_2_17, on_musl, on_macos)]


def test_a_newer_tag_brings_more():
    assert native(LINUX.replace("2_17", "2_28"), {LINUX_SO: elf(imports=["getrandom"])}) == ""
    module = {LINUX_SO.replace("312", "313"): elf(imports=["PyLong_AsInt"])}
    assert native(LINUX.replace("312", "313"), module) == ""


def test_weak_and_versioned_symbols_need_no_table():
    module = elf(imports=["seen", "unseen"], weak=["maybe"], versioned=["seen"])
    (finding,) = findings(Draft(tag=LINUX, files={LINUX_SO: module}))
    assert "needs unseen, which" in finding.message


@pytest.mark.parametrize(("exported", "expected"), [("helper", ""), ("other", UNDEFINED)])
def test_a_bundled_library_has_to_define_what_is_taken_from_it(exported, expected):
    module = elf(needed=["liba.so"], rpath="$ORIGIN", imports=["helper"])
    assert native(LINUX, {LINUX_SO: module, "demo/liba.so": elf(exports=[exported])}) == expected
    module = macho(needed=[LIBC, "@loader_path/liba.dylib"], bound={"helper": 2, "free": 1})
    assert native(MAC, {MAC_SO: module, "demo/liba.dylib": macho(exports=[exported])}) == expected
    module = pe(imports={"A.dll": ["helper"]})
    assert native(WINDOWS, {PYD: module, "demo/a.dll": pe(exports=[exported])}) == expected


@pytest.mark.parametrize(
    ("dll", "symbol", "expected"),
    [
        ("KERNEL32.dll", "CreateFileW", ""),
        ("KERNEL32.dll", "malloc", UNDEFINED),
        ("api-ms-win-crt-convert-l1-1-0.dll", "btowc", ""),
        ("api-ms-win-crt-math-l1-1-0.dll", "sincos", UNDEFINED),
        ("python312.dll", "PyList_New", ""),
        ("python312.dll", "PyLong_AsInt", UNDEFINED),
        ("d3d12.dll", "NoTableHasThis", ""),
    ],
)
def test_windows_looks_in_the_named_dll(dll, symbol, expected):
    assert native(WINDOWS, {PYD: pe(imports={dll: [symbol]})}) == expected


def test_libsystem_has_to_define_what_is_bound_to_it():
    assert native(MAC, {MAC_SO: macho(bound={"getrandom": 1})}) == UNDEFINED


def test_a_library_without_a_table_may_define_anything():
    assert native(LINUX, {LINUX_SO: elf(needed=["libX11.so.6"], imports=["XOpenDisplay"])}) == ""
    absent = elf(needed=["liba.so"], imports=["helper"])
    assert native(LINUX, {LINUX_SO: absent}) == "binary-needed-library"


@pytest.mark.parametrize(
    ("path", "code", "metadata", "severity"),
    [
        ("demo/libplug.so", "", [], "warning"),
        ("demo/libplug.so", "import ctypes; ctypes.CDLL('libplug.so')", [], "error"),
        (LINUX_SO, "import ctypes; ctypes.CDLL('a', ctypes.RTLD_GLOBAL)", [], "warning"),
        (LINUX_SO, "", ["Requires-Dist: duckdb"], "warning"),
        (LINUX_SO, "", ["Requires-Dist: numpy"], "error"),
    ],
)
def test_it_only_warns_where_another_may_load_the_symbol_first(path, code, metadata, severity):
    binary = elf(imports=["duckdb_open"], exports=["PyInit__fast" if path == LINUX_SO else "f"])
    draft = Draft(tag=LINUX, files={path: binary, "demo/__init__.py": code}, metadata=metadata)
    assert [(each.code, each.severity) for each in findings(draft)] == [(UNDEFINED, severity)]
