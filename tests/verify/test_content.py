"""Leftovers of a build are warned of."""

import pytest

from forge import Draft
from verify.native import elf, macho, pe
from verify.samples import LINUX, LINUX_SO, MAC, MAC_SO, PYD, WINDOWS, codes, findings, native


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("tests/test_a.py", "content-top-level"),
        ("setup.py", "content-top-level"),
        ("README.md", "content-top-level"),
        ("demo-1.0.data/purelib/docs/a.txt", "content-top-level"),
        ("demo/tests/test_a.py single.py demo.pth demo-stubs/a.pyi", ""),
        ("demo/__pycache__/core.cpython-312.pyc", "content-build-file"),
        ("demo/CMakeCache.txt", "content-build-file"),
        ("demo.egg-info/PKG-INFO", "content-build-file"),
        ("demo/sub.pyi demo/sub/__init__.py", "content-shadowed"),
        ("demo/sub.py demo/sub/__init__.py", "content-shadowed"),
        ("demo/sub.py demo/sub/__init__.pyi demo/core.pyi", ""),
        ("demo/protein.pdb", ""),
    ],
)
def test_stray_files_warn(paths, expected):
    assert codes(Draft(files=dict.fromkeys(paths.split(), ""))) == expected


def test_build_paths_warn():
    assert native(LINUX, {LINUX_SO: elf(runpath="$ORIGIN:/build/lib")}) == "binary-build-path"
    assert native(LINUX, {LINUX_SO: elf(rpath="$ORIGIN:")}) == "binary-build-path"
    assert native(MAC, {MAC_SO: macho(rpath=["/Users/me/lib"])}) == "binary-build-path"


def test_debug_data_is_measured():
    (finding,) = findings(Draft(tag=LINUX, files={LINUX_SO: elf(debug=2_500_000)}))
    assert (finding.code, finding.severity) == ("binary-debug-data", "warning")
    assert finding.message.startswith("2.5 MB")
    assert native(WINDOWS, {PYD: pe(), "demo/_fast.pdb": "x"}) == "binary-debug-data"
