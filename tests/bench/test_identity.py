import pytest

from samples import edit, write
from wheelbench.bench.identity import Sources

FILES = {
    "test_it.py": """\
@pytest.mark.parametrize("size", [1, 2])
def test_one(benchmark, size):
    "Words."
    benchmark(parse, load(COUNT))  # A comment.

def test_other(benchmark):
    benchmark(parse, OTHER)

import pytest
from tools import load
COUNT = 10
OTHER = 20
""",
    "tools.py": "def load(n):\n    return open('data/input.txt').read() * n\ndef spare(): pass",
    "data/input.txt": "some text",
    "unused.txt": "some text",
}


def digest(folder, parameters=(), work=None):
    return Sources(folder).digest([(str(folder / "test_it.py"), 1)], parameters, work)


@pytest.mark.parametrize(
    ("file", "old", "new", "is_new_series"),
    [
        ("test_it.py", "load(COUNT)", "load(COUNT + 1)", True),
        ("test_it.py", "COUNT = 10", "COUNT = 11", True),
        ("tools.py", "* n", "* n * 2", True),
        ("data/input.txt", "some", "more", True),
        ("test_it.py", "# A comment.", "", False),
        ("test_it.py", "Words.", "Others.", False),
        ("test_it.py", "[1, 2]", "[1, 2, 3]", False),
        ("test_it.py", "OTHER = 20", "OTHER = 21", False),
        ("test_it.py", "\n", "\r\n", False),
        ("tools.py", "pass", "return", False),
        ("unused.txt", "some", "more", False),
    ],
)
def test_only_what_a_workload_uses_starts_a_new_series(tmp_path, file, old, new, is_new_series):
    before = digest(write(tmp_path / "before", FILES))
    edit(write(tmp_path / "after", FILES) / file, old, new)
    assert (digest(tmp_path / "after") != before) is is_new_series


def test_parameters_and_work_are_part_of_it(tmp_path):
    write(tmp_path, FILES)
    assert len({digest(tmp_path), digest(tmp_path, [["size", "1"]]), digest(tmp_path, work=5)}) == 3
