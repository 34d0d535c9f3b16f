import pytest

from samples import write
from wheelbench import UsageError
from wheelbench.bench.suite import Suite, select, suite_at

NAMES = ["test_a[parse[big]]", "test_a[dump]", "test_b", "mod.Suite.time_x(1, 'a')"]


@pytest.mark.parametrize(
    ("patterns", "kept"),
    [
        ([], [0, 1, 2, 3]),
        (["test_a"], [0, 1]),
        (["parse[big]", "test_?"], [0, 1, 2]),
        (["parse[big]"], [0]),
        (["*.time_x"], [3]),
        (["test"], []),
    ],
)
def test_patterns_select_by_name_or_by_case(patterns, kept):
    assert select(NAMES, patterns) == [NAMES[index] for index in kept]


def test_an_asv_configuration_is_read_as_people_save_it(tmp_path):
    text = '\ufeff{ // comment\r\n"benchmark_dir": "speed", "matrix": {"req": %s},\r\n}'
    matrix = '{"six": ["1.17.0", "1.16.0"], "pip+idna": [], "gone": null, "any": ""}'
    write(tmp_path, {"asv.conf.json": text % matrix, "speed/a.py": "def time_a(): pass"})
    expected = Suite("asv", tmp_path / "speed", ("six==1.17.0", "idna", "any"))
    places = tmp_path, tmp_path / "speed", tmp_path / "asv.conf.json"
    assert set(map(suite_at, places)) == {expected}


@pytest.mark.parametrize("text", ["", "[]", '{"matrix": 3}', '{"benchmark_dir": "gone"}'])
def test_a_faulty_asv_configuration_is_named(tmp_path, text):
    with pytest.raises(UsageError, match=r"asv\.conf\.json"):
        suite_at(write(tmp_path, {"asv.conf.json": text}))
