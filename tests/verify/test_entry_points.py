"""Entry points parse and lead somewhere."""

import pytest

from forge import Draft
from verify.samples import INFO, codes

ERROR = "metadata-entry-point"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[console_scripts]\na = demo.core:times_1\nA = demo : a.b [x, y]", ""),
        ("[plugins]\r\n  name: odd = demo.core\r\n", ""),
        ("[console_scripts]\nserve = http.server:test", ""),
        ("a = demo:main", ERROR),
        ("[console_scripts]\na demo:main", ERROR),
        ("[console_scripts]\na = demo:main\na = demo:other", ERROR),
        ("[console_scripts]\na = demo", ERROR),
        ("[console_scripts]\na = demo:main()", ERROR),
        ("[console_scripts]\n../a = demo:main", ERROR),
        ("[gui_scripts]\na = demo.gone:main", ERROR),
        ("[console_scripts]\na = other:main", ERROR),
        ("[plugins]\na = demo.gone", "metadata-dubious"),
    ],
)
def test_each_wrong_entry_point_has_its_code(text, expected):
    assert codes(Draft(files={f"{INFO}/entry_points.txt": text})) == expected


def test_a_script_may_run_a_dependency():
    files = {f"{INFO}/entry_points.txt": "[console_scripts]\na = other:main"}
    assert codes(Draft(files=files, metadata=["Requires-Dist: other"])) == ""
