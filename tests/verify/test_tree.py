"""An unpacked wheel is held against a RECORD."""

import zipfile

import pytest

from forge import Draft, digest
from verify.samples import INFO, WINDOWS
from wheelbench.verify import verify_paths


@pytest.fixture
def root(tmp_path):
    with zipfile.ZipFile(Draft(tag=WINDOWS).write(tmp_path)) as archive:
        archive.extractall(tmp_path / "tree")
    return tmp_path / "tree"


def found(paths, **options):
    return {(item.code, item.path) for item in verify_paths(paths, **options)[0].findings}


def test_an_untouched_tree_passes_with_bytecode(root):
    (root / "demo/__pycache__").mkdir()
    (root / "demo/__pycache__/core.cpython-312.pyc").touch()
    (outcome,) = verify_paths([root / INFO / "RECORD"], root=root)
    assert (outcome.package, outcome.target, outcome.findings) == ("demo", "cp312-win_amd64", ())


def test_changed_missing_and_stray_files_are_named(root):
    (root / "demo/core.py").write_bytes((root / "demo/core.py").read_bytes().upper())
    (root / "demo/__init__.py").rename(root / "stray.py")
    assert found([root / INFO / "RECORD"], root=root) == {
        ("record-hash", "demo/core.py"),
        ("record-missing-file", "demo/__init__.py"),
        ("record-unlisted-file", "stray.py"),
    }


def test_a_row_does_not_lead_out_of_the_tree(root):
    (root.parent / "outside").touch()
    with (root / INFO / "RECORD").open("a") as record:
        record.write(f"../outside,{digest(b'')},0\n")
    assert found([root / INFO / "RECORD"], root=root) == {("record-missing-file", "../outside")}


def test_a_tree_is_held_against_a_release(root):
    release = root.parent / "release.RECORD"
    release.write_bytes(Draft(tag=WINDOWS, files={"demo/core.py": "other"}).record_bytes())
    assert found([root], against=release) == {("release-changed", "demo/core.py")}


def test_an_unreadable_record_is_a_finding(root):
    (root.parent / "R").write_bytes(b"\xff\xfe")
    assert found([root.parent / "R"], root=root) == {("record-syntax", "R")}


def test_another_record_does_not_vouch_for_a_file_added_to_a_release(root):
    (root / "added.pth").touch()
    (root / "x-1.dist-info").mkdir()
    (root / "x-1.dist-info/RECORD").write_text("added.pth,,\nx-1.dist-info/RECORD,,\n")
    own = root / INFO / "RECORD"
    assert found([own], root=root) == set()
    assert ("release-extra", "added.pth") in found([own], root=root, against=own)


def test_a_script_that_pip_moved_into_its_target_folder_is_listed(root):
    (root / "bin").mkdir()
    (root / "bin/tool").touch()
    (root / INFO / "INSTALLER").touch()
    with (root / INFO / "RECORD").open("a") as record:
        record.write(f"../../bin/tool,{digest(b'')},0\n{INFO}/INSTALLER,{digest(b'')},0\n")
    assert found([root / INFO / "RECORD"], root=root) == set()
