"""Extension modules fit the tag's Python and ABI."""

import pytest

from verify.native import elf, macho, pe
from verify.samples import LINUX, LINUX_SO, MAC, MAC_SO, MUSL, PYD, WINDOWS, native

MANY = "manylinux_2_17_x86_64"
SUFFIX, THREADS = "binary-suffix", "binary-free-threading"


@pytest.mark.parametrize(
    ("tag", "suffix", "expected"),
    [
        (LINUX, "so", ""),
        (LINUX, "abi3.so", ""),
        (LINUX, "cpython-311-x86_64-linux-gnu.so", SUFFIX),
        (LINUX, "cpython-312-aarch64-linux-gnu.so", SUFFIX),
        (LINUX, "cpython-312-darwin.so", SUFFIX),
        (LINUX, "pyd", SUFFIX),
        (MUSL, "cpython-312-x86_64-linux-gnu.so", SUFFIX),
        ("cp310-cp310-musllinux_1_2_x86_64", "cpython-310-x86_64-linux-gnu.so", ""),
        (f"cp37-cp37m-{MANY}", "cpython-37m-x86_64-linux-gnu.so", ""),
        (f"cp312-abi3-{MANY}", "cpython-312-x86_64-linux-gnu.so", SUFFIX),
        (f"cp313-cp313t-{MANY}", "cpython-313t-x86_64-linux-gnu.so", ""),
        (f"cp313-cp313t-{MANY}", "cpython-313-x86_64-linux-gnu.so", THREADS),
        (f"cp313-cp313t-{MANY}", "abi3.so", THREADS),
        (f"cp313-cp313-{MANY}", "cpython-313t-x86_64-linux-gnu.so", THREADS),
        (f"cp315-abi3.abi3t-{MANY}", "abi3t.so", ""),
        (f"cp315-abi3.abi3t-{MANY}", "abi3.so", THREADS),
        (f"pp311-pypy311_pp73-{MANY}", "pypy311-pp73-x86_64-linux-gnu.so", ""),
        (f"pp311-pypy311_pp73-{MANY}", "cpython-311-x86_64-linux-gnu.so", SUFFIX),
        (f"py3-none-{MANY}", "cpython-312-x86_64-linux-gnu.so", SUFFIX),
        (f"py3-none-{MANY}", "abi3.so", "binary-spare-extension"),
        ("cp312-none-win_amd64", "cp312-win_amd64.pyd", ""),
        (WINDOWS, "cp312-win32.pyd", SUFFIX),
        (WINDOWS, "abi3.pyd", SUFFIX),
    ],
)
def test_the_tags_python_imports_the_suffix(tag, suffix, expected):
    assert native(tag, {f"demo/_fast.{suffix}": pe() if "win_" in tag else elf()}) == expected


def test_a_second_build_of_a_module_only_warns():
    files = {LINUX_SO: elf(), LINUX_SO.replace("312", "311"): elf()}
    assert native(LINUX, files) == "binary-spare-extension"


@pytest.mark.parametrize(
    ("tag", "path", "build"), [(LINUX, LINUX_SO, elf), (MAC, MAC_SO, macho), (WINDOWS, PYD, pe)]
)
def test_an_extension_exports_its_own_initializer(tag, path, build):
    assert native(tag, {path: build(exports=["A", "PyInit__fast", "PyInit_b", "z"])}) == ""
    assert native(tag, {path: build(exports=["PyInit_fast"])}) == "binary-init-symbol"
    assert native(tag, {path: build(exports=["crc"])}) == "binary-not-extension"


@pytest.mark.parametrize(
    ("path", "export", "expected"),
    [
        ("demo/sub/__init__.abi3.so", "PyInit_sub", ""),
        # The example of PEP 489.
        ("demo/lančmít.abi3.so", "PyInitU_lanmt_2sa6t", ""),
        ("demo/plain.so", "PyInit_other", "binary-init-symbol"),
        ("demo/libplain.so", "PyInit_other", ""),
        ("demo/_fast.abi3.so", "PyModExport__fast", "binary-init-symbol"),
    ],
)
def test_the_initializer_is_named_for_the_module(path, export, expected):
    assert native(LINUX, {path: elf(exports=[export])}) == expected


def test_importing_an_initializer_is_not_exporting_it():
    files = {LINUX_SO: elf(exports=(), imports=["PyInit__fast"])}
    assert native(LINUX, files) == "binary-init-symbol binary-undefined-symbol"


@pytest.mark.parametrize(
    ("python", "symbol", "expected"),
    [
        ("cp38", "PyLong_FromLong", ""),
        ("cp38", "_Py_NoneStruct", ""),
        ("cp312", "PyUnicode_New", "binary-abi3"),
        ("cp310", "PyObject_GetBuffer", "binary-abi3"),
        ("cp311", "PyObject_GetBuffer", ""),
    ],
)
def test_abi3_imports_are_stable_in_the_tags_version(python, symbol, expected):
    builds = {
        MANY: {"demo/_fast.abi3.so": elf(imports=[symbol])},
        "macosx_11_0_arm64": {"demo/_fast.abi3.so": macho(imports=[symbol])},
        "win_amd64": {"demo/_fast.pyd": pe(imports={"python3.dll": [symbol]})},
    }
    for platform, files in builds.items():
        assert native(f"{python}-abi3-{platform}", files) == expected


def test_a_bundled_library_may_supply_names_like_pythons():
    names = ["PySide_Start", "_PySide_Stop"]
    extension = elf(imports=names, needed=["libside.so"], runpath="$ORIGIN")
    files = {"demo/_fast.abi3.so": extension, "demo/libside.so": elf(exports=names)}
    assert native(f"cp312-abi3-{MANY}", files) == ""


@pytest.mark.parametrize(
    ("abi", "symbol"), [("cp313t", "_Py_Dealloc"), ("cp313", "_Py_DecRefShared")]
)
def test_reference_counting_gives_the_other_build_away(abi, symbol):
    assert THREADS in native(f"cp313-{abi}-{MANY}", {"demo/_fast.so": elf(imports=[symbol])})


@pytest.mark.parametrize(
    ("tag", "library", "expected"),
    [
        ("cp312-cp312", "PYTHON312.dll", ""),
        ("cp312-cp312", "python311.dll", "binary-python-library"),
        ("cp312-cp312", "python312_d.dll", "binary-python-library"),
        ("cp312-abi3", "python312.dll", "binary-python-library"),
        ("cp313-cp313t", "python313t.dll", ""),
        ("cp313-cp313t", "python313.dll", THREADS),
    ],
)
def test_windows_extensions_link_to_the_tags_dll(tag, library, expected):
    files = {"demo/_fast.pyd": pe(imports={library: ["PyLong_FromLong"]})}
    assert native(f"{tag}-win_amd64", files) == expected


def test_other_extensions_link_to_no_python():
    framework = "/Library/Frameworks/Python.framework/Versions/3.12/Python"
    assert native(MAC, {MAC_SO: macho(needed=[framework])}) == "binary-python-library"
    assert (
        native(LINUX, {LINUX_SO: elf(needed=["libpython3.12.so.1.0"])}) == "binary-python-library"
    )
