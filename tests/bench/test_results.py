import collections
import dataclasses
import datetime
import decimal
import importlib

import pytest

from wheelbench.bench.probe import PAYLOAD


@dataclasses.dataclass(slots=True)
class Point:
    x: int


@pytest.fixture
def digest(monkeypatch):
    monkeypatch.syspath_prepend(PAYLOAD)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    return lambda value: importlib.import_module("wheelbench_results").describe(value)[0]


@pytest.mark.parametrize(
    "make",
    [decimal.Decimal, datetime.date.fromordinal, Point, lambda n: collections.deque([n, object()])],
)
def test_objects_with_no_dictionary_differ_by_their_values(digest, make):
    first, again, other = map(make, (1, 1, 2))
    assert digest(first) == digest(again) != digest(other)


def test_an_iterator_is_not_used_up(digest):
    numbers = iter([1, 2])
    assert digest(numbers) != digest(None)
    assert list(numbers) == [1, 2]
