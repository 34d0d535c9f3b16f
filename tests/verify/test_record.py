"""A wheel is held against its own RECORD, and against a release's."""

import hashlib

import pytest

from forge import SOURCE, Draft, digest
from verify.samples import INFO, codes
from wheelbench.errors import UsageError
from wheelbench.verify import verify_paths

CORE, HASH, SIZE = "demo/core.py", digest(SOURCE), len(SOURCE)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(CORE, digest(b"other"), SIZE)], "record-hash"),
        ([(CORE, f"{HASH}=", SIZE)], "record-hash"),
        ([(CORE, f"sha256={hashlib.sha256(SOURCE).hexdigest()}", SIZE)], "record-hash"),
        ([(CORE, digest(b"other", "sha512"), SIZE)], "record-hash"),
        ([(CORE, HASH, SIZE + 1)], "record-size"),
        ([(CORE, digest(SOURCE, "sha1"), SIZE)], "record-algorithm"),
        ([(CORE, "crc=1", SIZE)], "record-algorithm"),
        ([(CORE, "", SIZE)], "record-no-hash"),
        ([], "record-unlisted-file"),
        ([(CORE, HASH, SIZE)] * 2, "record-duplicate"),
        ([(CORE, HASH, SIZE), ("demo/gone.py", HASH, SIZE)], "record-missing-file"),
        ([(CORE, HASH, SIZE, "more")], "record-syntax record-unlisted-file"),
        ([(CORE, HASH, "-1")], "record-syntax record-unlisted-file"),
        ([(CORE, HASH, "")], "record-form"),
        ([("demo\\core.py", HASH, SIZE)], "record-form"),
        ([(CORE, HASH, SIZE), ("demo/", "", "")], ""),
    ],
)
def test_each_wrong_row_has_its_code(rows, expected):
    draft = Draft()
    draft.rows[CORE] = rows
    assert codes(draft) == expected


@pytest.mark.parametrize("algorithm", ["sha384", "sha512", "sha3_256", "blake2b"])
def test_stronger_algorithms_pass(algorithm):
    draft = Draft()
    draft.algorithm = algorithm
    assert codes(draft) == ""


def test_signatures_need_no_row():
    draft = Draft(files={f"{INFO}/RECORD.jws": "{}", f"{INFO}/RECORD.p7s": "x"})
    draft.rows = {f"{INFO}/RECORD.jws": [], f"{INFO}/RECORD.p7s": []}
    assert codes(draft) == ""


def test_a_vendored_record_needs_a_row():
    draft = Draft(files={"demo/other-1.dist-info/RECORD": ""})
    draft.rows["demo/other-1.dist-info/RECORD"] = []
    assert codes(draft) == "record-unlisted-file"


def test_a_wheel_needs_a_record():
    draft = Draft()
    draft.has_record = False
    assert codes(draft) == "record-absent"


def test_a_comma_in_a_name_needs_quotes():
    draft = Draft(files={"demo/a,b": ""})
    draft.record = draft.record_bytes().replace(b'"', b"")
    assert codes(draft) == "record-syntax record-unlisted-file"


def test_a_release_is_recognised_whatever_its_order_line_ends_and_algorithm(tmp_path):
    release = Draft()
    release.algorithm = "sha512"
    (tmp_path / "R").write_bytes(b"\r\n".join(reversed(release.record_bytes().splitlines())))
    (outcome,) = verify_paths([Draft().write(tmp_path)], against=tmp_path / "R")
    assert (outcome.status, outcome.findings) == ("passed", ())


def test_a_consistent_wheel_that_is_not_the_release_fails(tmp_path):
    (tmp_path / "R").write_bytes(Draft(files={"demo/old.py": ""}).record_bytes())
    wheel = Draft(files={CORE: "changed", "demo/new.py": ""}).write(tmp_path)
    (outcome,) = verify_paths([wheel], against=tmp_path / "R")
    assert {(finding.code, finding.path) for finding in outcome.findings} == {
        ("release-changed", CORE),
        ("release-missing", "demo/old.py"),
        ("release-extra", "demo/new.py"),
    }


def test_a_release_without_hashes_proves_nothing(tmp_path):
    release = Draft()
    release.rows[CORE] = [(CORE, "", "")]
    (tmp_path / "R").write_bytes(release.record_bytes())
    assert verify_paths([Draft().write(tmp_path)], against=tmp_path / "R")[0].status == "failed"


def test_a_release_that_is_no_record_is_bad_usage(tmp_path):
    (tmp_path / "notes").write_text("hello")
    with pytest.raises(UsageError, match=r"notes.*line 1"):
        verify_paths([Draft().write(tmp_path)], against=tmp_path / "notes")


@pytest.mark.parametrize(
    ("start", "line_end", "expected"),
    [
        (b"", b"\r\n", ""),
        (b"", b"\n\n", "record-syntax"),
        (b"", b"\r\r\n", "record-syntax"),
        (b"\xef\xbb\xbf", b"\n", "record-form"),
    ],
)
def test_only_a_wheels_own_record_must_suit_installers(tmp_path, start, line_end, expected):
    draft = Draft()
    draft.record = start + draft.record_bytes().replace(b"\n", line_end)
    assert codes(draft) == expected
    (tmp_path / "R").write_bytes(draft.record)
    assert verify_paths([Draft().write(tmp_path)], against=tmp_path / "R")[0].findings == ()
