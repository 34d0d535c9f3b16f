"""ELF binaries keep to manylinux and musllinux."""

import pytest

from verify.native import elf
from verify.samples import LINUX, LINUX_SO, MUSL, MUSL_SO, native

TOO_NEW = "binary-symbol-version"


@pytest.mark.parametrize(
    ("policy", "library", "version", "expected"),
    [
        # The ceilings of PEP 513 and PEP 599.
        ("manylinux1", "libc.so.6", "GLIBC_2.5", ""),
        ("manylinux1", "libc.so.6", "GLIBC_2.14", TOO_NEW),
        ("manylinux2014", "libc.so.6", "GLIBC_2.17", ""),
        ("manylinux2014", "libm.so.6", "GLIBC_2.18", TOO_NEW),
        ("manylinux2014", "libstdc++.so.6", "GLIBCXX_3.4.19", ""),
        ("manylinux2014", "libstdc++.so.6", "GLIBCXX_3.4.20", TOO_NEW),
        ("manylinux2014", "libstdc++.so.6", "CXXABI_1.3.8", TOO_NEW),
        ("manylinux2014", "libgcc_s.so.1", "GCC_7.0.0", TOO_NEW),
        ("manylinux_2_28", "libc.so.6", "GLIBC_ABI_DT_RELR", TOO_NEW),
        ("manylinux_2_25", "libc.so.6", "GLIBC_2.25", ""),
        ("manylinux_2_99", "libc.so.6", "GLIBC_2.98", ""),
        ("manylinux_2_28_x86_64.manylinux2014", "libc.so.6", "GLIBC_2.28", TOO_NEW),
        ("linux", "libc.so.6", "GLIBC_2.98", ""),
    ],
)
def test_symbol_versions_are_within_the_tag(policy, library, version, expected):
    files = {LINUX_SO: elf(versions={library: [version]})}
    assert native(f"cp312-cp312-{policy}_x86_64", files) == expected


def test_a_bundled_library_may_have_any_version():
    extension = elf(versions={"libstdc++.so.6": ["GLIBCXX_3.4.30"]}, runpath="$ORIGIN")
    assert native(LINUX, {LINUX_SO: extension, "demo/libstdc++.so.6": elf(exports=())}) == ""


def test_each_family_has_its_own_c_library():
    glibc, musl = elf(needed=["libc.so.6"]), elf(needed=["libc.musl-x86_64.so.1", "libc.so"])
    assert native(MUSL, {MUSL_SO: musl}) == ""
    assert native(MUSL, {MUSL_SO: glibc}) == native(LINUX, {LINUX_SO: musl}) == "binary-libc"


def test_musl_1_1_lacks_later_functions():
    files = {MUSL_SO: elf(imports=["qsort_r"])}
    assert native(MUSL, files) == ""
    assert native(MUSL.replace("1_2", "1_1"), files) == TOO_NEW


def test_an_unportable_symbol_counts_unless_it_is_weak():
    names, zlib = ["uncompress2"], ["libz.so.1"]
    assert native(LINUX, {LINUX_SO: elf(needed=zlib, imports=names)}) == TOO_NEW
    assert native(LINUX, {LINUX_SO: elf(needed=zlib, weak=names)}) == ""


def test_a_copy_that_the_loader_does_not_find_excuses_no_version():
    extension = elf(versions={"libstdc++.so.6": ["GLIBCXX_3.4.30"]}, runpath="$ORIGIN")
    files = {LINUX_SO: extension, "demo/other/libstdc++.so.6": elf(exports=())}
    assert native(LINUX, files) == TOO_NEW
