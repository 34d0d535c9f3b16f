import pytest
from packaging import tags

from wheelbench.target import Target, host_target
from wheelbench.workspace.cibw import known_targets


def test_every_identifier_of_cibuildwheel_reads_back():
    assert "cp312-win32" in map(str, known_targets())
    assert all(Target.parse(str(target)) == target for target in known_targets())


def test_the_host_accepts_the_wheel_that_packaging_likes_best():
    best = next(tag for tag in tags.sys_tags() if not tag.platform.startswith("linux"))
    assert host_target().accepts(f"a-1-{best}.whl")


@pytest.mark.parametrize(
    ("target", "tag", "accepted"),
    [
        ("cp312-manylinux_x86_64", "cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64", True),
        ("cp312-manylinux_x86_64", "cp312-cp312-manylinux1_x86_64", True),
        ("cp312-manylinux_x86_64", "cp311-cp311-manylinux1_x86_64", False),
        ("cp312-manylinux_x86_64", "cp312-cp312-musllinux_1_2_x86_64", False),
        ("cp312-manylinux_aarch64", "cp312-cp312-manylinux_2_28_x86_64", False),
        ("cp314-win_amd64", "cp312-abi3-win_amd64", True),
        ("cp311-win_amd64", "cp312-abi3-win_amd64", False),
        ("cp314t-win_amd64", "cp312-abi3-win_amd64", False),
        ("cp314t-win32", "cp314-cp314t-win32", True),
        ("cp314-win32", "cp314-cp314t-win32", False),
        ("cp312-macosx_arm64", "cp312-cp312-macosx_10_9_universal2", True),
        ("cp312-macosx_universal2", "cp312-cp312-macosx_11_0_arm64", False),
        ("pp311-win_amd64", "cp39-abi3-win_amd64", False),
        ("pp311-win_amd64", "pp311-pypy311_pp73-win_amd64", True),
        ("pp311-win_amd64", "py2.py3-none-any", True),
        ("cp311-win_amd64", "py312-none-any", False),
    ],
)
def test_a_target_accepts_the_wheels_that_install_on_it(target, tag, accepted):
    assert Target.parse(target).accepts(f"a-1-{tag}.whl") is accepted
