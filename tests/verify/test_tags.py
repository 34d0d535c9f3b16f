"""Installers take a wheel's tags."""

import pytest
from packaging.tags import mac_platforms

from verify.native import elf, pe
from verify.samples import native

ERROR, WARNING = "metadata-tags", "metadata-dubious"


@pytest.mark.parametrize(
    ("platform", "expected"),
    [
        ("macosx_13_2_arm64", ERROR),
        ("macosx_10_9_arm64", ERROR),
        ("macosx_11_arm64", ERROR),
        ("manylinux_x86_64", ERROR),
        ("manylinux2015_x86_64", ERROR),
        ("manylinux_2_28", ERROR),
        ("manylinux_2_17_amd64", ERROR),
        ("manylinux1_aarch64", ERROR),
        ("windows_amd64", ERROR),
        ("win_x86_64", ERROR),
        ("macosx_10_9_arm64.macosx_11_0_arm64", WARNING),
        ("plan9_amd64", WARNING),
        ("freebsd_14_1_release_amd64", ""),
        ("pyodide_2024_0_wasm32", ""),
        ("android_24_arm64_v8a", ""),
        ("linux_armv6l", ""),
    ],
)
def test_a_platform_is_one_that_exists(platform, expected):
    assert native(f"py3-none-{platform}", {}) == expected


@pytest.mark.parametrize("machine", ["arm64", "x86_64"])
def test_every_tag_that_a_mac_asks_for_passes(machine):
    assert {native(f"py3-none-{tag}", {}) for tag in mac_platforms((12, 3), machine)} == {""}


@pytest.mark.parametrize(
    ("python", "expected"),
    [
        ("cp311-cp311m", ERROR),
        ("cp312-cp312t", ERROR),
        ("python3-none", ERROR),
        ("cp27-cp27mu", ""),
    ],
)
def test_an_abi_is_one_that_its_python_has(python, expected):
    assert native(f"{python}-linux_x86_64", {}) == expected


def test_a_malformed_tag_does_not_switch_off_the_checks_of_another():
    tag = "py3-none-manylinux_2_28.manylinux_2_28_x86_64"
    assert native(tag, {"demo/a.dll": pe(exports=())}) == f"binary-format {WARNING}"


def test_an_extension_under_a_malformed_linux_tag_gets_a_finding():
    files = {"demo/_fast.cpython-312-x86_64-linux-gnu.so": elf()}
    assert native("cp312-cp312-manylinux_x86_64", files) == "metadata-tags"
