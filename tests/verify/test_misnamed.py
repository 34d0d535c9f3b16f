"""Files that look meant as extensions can be imported."""

import pytest

from verify.native import elf, macho, pe
from verify.samples import LINUX, LINUX_SO, MAC, WINDOWS, native


@pytest.mark.parametrize(
    ("tag", "name", "build"),
    [
        (LINUX, "lib_fast.so", elf),
        (LINUX, "_fast.so.so", elf),
        (LINUX, "_fast.x86_64-linux-gnu.so", elf),
        (MAC, "_fast.dylib", macho),
        (WINDOWS, "_fast.dll", pe),
    ],
)
def test_a_module_under_a_name_that_python_passes_over_fails(tag, name, build):
    assert native(tag, {f"demo/{name}": build()}) == "binary-suffix"


def test_a_library_may_start_a_module_if_it_is_linked_or_the_module_is_there():
    library = {"demo/lib_fast.so": elf()}
    user = elf(exports=(), needed=["lib_fast.so"], runpath="$ORIGIN")
    assert native(LINUX, {**library, "demo/libuser.so": user}) == ""
    assert native(LINUX, {**library, LINUX_SO: elf()}) == ""


@pytest.mark.parametrize("file_type", [1, 2], ids=["ET_REL", "ET_EXEC"])
def test_an_extension_is_a_shared_library(file_type):
    data = bytearray(elf())
    data[16] = file_type
    assert native(LINUX, {LINUX_SO: bytes(data)}) == "binary-unreadable"


def test_a_plain_name_that_starts_no_module_warns():
    assert native(LINUX, {"demo/a.so": b""}) == "binary-not-extension"
    uses_python = elf(exports=(), imports=["PyLong_FromLong"])
    assert native(LINUX, {"demo/a.so": uses_python}) == "binary-not-extension"
    assert native(LINUX, {"demo/a.so": elf(exports=["crc"])}) == ""


def test_a_compiled_package_may_export_a_function_for_its_init():
    package = elf(exports=["PyInit___init__", "PyInit_sub"])
    assert native(LINUX, {"demo/sub/__init__.abi3.so": package}) == ""
