"""The table and the parser of tags, held to cibuildwheel and packaging."""

import sysconfig
from pathlib import Path

import pytest
from packaging import tags

from wheelbench.errors import UsageError
from wheelbench.platforms import HOST_OS, PLATFORMS, parse_tag
from wheelbench.target import Target
from wheelbench.workspace.cibw import known_targets


def test_every_platform_of_cibuildwheel_has_a_row():
    assert {target.platform for target in known_targets()} <= PLATFORMS.keys()


def test_a_cross_build_takes_its_headers_from_a_python_that_conda_forge_has():
    assert all(PLATFORMS[row.headers].conda for row in PLATFORMS.values() if row.headers)


def test_this_machines_scripts_are_where_the_table_says():
    assert Path(sysconfig.get_path("scripts")).name == HOST_OS.scripts_folder


@pytest.mark.parametrize(
    ("text", "name", "version", "system", "architectures"),
    [
        ("manylinux2014_x86_64", "manylinux_x86_64", (2, 17), "linux", ("x86_64",)),
        ("musllinux_1_2_armv7l", "musllinux_armv7l", (1, 2), "linux", ("armv7l",)),
        ("linux_armv6l", "linux_armv6l", (), "linux", ("armv7l",)),
        ("android_21_arm64_v8a", "android_arm64_v8a", (21,), "linux", ("aarch64",)),
        ("macosx_10_9_universal2", "macosx_universal2", (10, 9), "macos", ("x86_64", "arm64")),
        ("ios_13_0_arm64_iphoneos", "ios_arm64_iphoneos", (13, 0), "ios", ("arm64",)),
        ("win32", "win32", (), "windows", ("x86",)),
        ("pyodide_2024_0_wasm32", "pyodide_wasm32", (2024, 0), "wasm", ()),
        ("freebsd_14_1_release_amd64", "freebsd_14_1_release_amd64", (), "", ()),
        ("manylinux_x86_64", "manylinux_x86_64", (), "", ()),
        ("any", "any", (), "", ()),
    ],
)
def test_a_tag_is_parsed(text, name, version, system, architectures):
    tag = parse_tag(text)
    assert (tag.name, tag.version, tag.system) == (name, version, system)
    assert tag.architectures == architectures


def test_the_tags_that_packaging_gives_a_mac_are_known():
    assert all(parse_tag(tag).is_known for tag in tags.mac_platforms((14, 0), "arm64"))


def test_an_unknown_family_is_not_linux():
    with pytest.raises(UsageError, match="not for freebsd"):
        _ = Target("cp312", "freebsd", "amd64").system
    with pytest.raises(UsageError, match="is not a target"):
        Target.parse("cp313-android_x86_64")
    assert not Target.parse("cp312-manylinux_x86_64").accepts("a-1-py3-none-haiku_x86_64.whl")


@pytest.mark.parametrize(
    ("host", "platform", "emulator"),
    [
        ("manylinux_x86_64", "musllinux_aarch64", "qemu"),
        ("manylinux_x86_64", "manylinux_s390x", None),
        ("manylinux_x86_64", "win32", "wine"),
        ("manylinux_x86_64", "win_arm64", None),
        ("manylinux_aarch64", "win_amd64", None),
        ("macosx_arm64", "macosx_x86_64", "rosetta"),
        ("macosx_arm64", "manylinux_x86_64", None),
    ],
)
def test_the_emulator_follows_from_both_platforms(host, platform, emulator):
    assert PLATFORMS[platform].emulator_on(PLATFORMS[host]) == emulator
