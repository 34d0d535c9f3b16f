"""RECORD files read alike however they were saved."""

import pytest

from wheelbench.errors import WheelbenchError
from wheelbench.wheel import Row, read_record

CLEAN = b'"a,""b"".py",sha256=abc,3\nd-1.dist-info/RECORD,,\n'


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r\r\n"),
        CLEAN.replace(b"\n", b"\n \n,,\n"),
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.rstrip(),
    ],
)
def test_line_ends_marks_and_blank_lines_make_no_difference(tmp_path, data):
    (tmp_path / "RECORD").write_bytes(data)
    record = read_record(tmp_path / "RECORD")
    assert record.rows == (Row('a,"b".py', "sha256=abc", 3), Row("d-1.dist-info/RECORD", "", None))
    assert record.own_path == "d-1.dist-info/RECORD"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no rows"),
        (CLEAN + b"a;b;c\n", "line 3 has 1 comma-separated"),
        (b'"a"b,,\n', "wrongly quoted"),
        (b"a,,many\n", "'many'"),
        (CLEAN.decode().encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_error_names_the_file_and_the_cause(tmp_path, data, cause):
    (tmp_path / "old.RECORD").write_bytes(data)
    with pytest.raises(WheelbenchError, match=rf"old\.RECORD.*{cause}"):
        read_record(tmp_path / "old.RECORD")
