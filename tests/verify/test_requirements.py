"""Requirements, extras and Requires-Python are valid."""

import pytest

from verify.samples import LINUX, native


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Requires-Dist: other (>=1.0) ; os_name == 'nt'", ""),
        ("Requires-Dist: other @ file:///other.whl", ""),
        ("Requires-Dist: other >= 1.0 and < 2", "metadata-requirement"),
        ("Requires-Dist: other; colour == 'red'", "metadata-requirement"),
        ("Requires-Dist: other; extra == 'typo'", "metadata-dubious"),
        ("Provides-Extra: A_b\nRequires-Dist: other; extra == 'a-b'", ""),
        ("Provides-Extra: two words", "metadata-requirement"),
        ("Requires-Python: 3.12", "metadata-requirement"),
        ("Requires-Python: >=3.13", "metadata-requirement"),
        ("Requires-Python: >=3.12.4", ""),
    ],
)
def test_each_wrong_requirement_has_its_code(line, expected):
    assert native(LINUX, {}, line) == expected


def test_an_endless_version_number_is_a_finding():
    assert native(LINUX, {}, "Requires-Python: >=" + "9" * 5000) == "metadata-requirement"


def test_an_abi3_tag_may_be_older_than_requires_python():
    assert native("cp38-abi3-win32", {}, "Requires-Python: >=3.10") == ""


@pytest.mark.parametrize("line", ["Requires-Dist: a>={},<3", "Requires-Python: =={}.*"])
def test_an_endless_number_anywhere_is_a_finding(line):
    assert native(LINUX, {}, line.format("9" * 5000)) == "metadata-requirement"


@pytest.mark.parametrize(
    ("tag", "line", "expected"),
    [
        (LINUX, 'Requires-Dist: a; python_version ~= "3"', "metadata-requirement"),
        (LINUX, 'Requires-Dist: a; python_version ~= "3.9" and platform_release >= "20"', ""),
        ("py3-none-any", "Requires-Python: <3", "metadata-requirement"),
        ("py3-none-any", "Requires-Python: >=3.12,<3.9", "metadata-requirement"),
        ("cp311-abi3-win32", "Requires-Python: <3.11", "metadata-requirement"),
        ("py2.py3-none-any", "Requires-Python: ==3.14.2", ""),
    ],
)
def test_a_requirement_can_be_evaluated_and_met(tag, line, expected):
    assert native(tag, {}, line) == expected
