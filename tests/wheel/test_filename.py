"""A file name gives the identifier that cibuildwheel builds it under."""

import pytest

from wheelbench.wheel.filename import parse_file_name


@pytest.mark.parametrize(
    ("tag", "target"),
    [
        ("py2.py3-none-any", "any"),
        ("cp312-abi3-win_amd64", "cp312-win_amd64"),
        ("cp39.cp310-none-win32", "cp39-win32"),
        ("cp311-cp311-manylinux2014_x86_64.manylinux_2_17_x86_64", "cp311-manylinux_x86_64"),
        ("cp313-cp313t-musllinux_1_2_aarch64", "cp313t-musllinux_aarch64"),
        ("cp312-cp312-macosx_10_13_universal2", "cp312-macosx_universal2"),
        ("cp313-cp313-ios_13_0_arm64_iphoneos", "cp313-ios_arm64_iphoneos"),
    ],
)
def test_the_target_follows_from_the_tags(tag, target):
    assert parse_file_name(f"a-1-{tag}.whl").target == target
