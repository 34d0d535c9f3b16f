"""A pytest plugin that has pytest-benchmark run the tests that are written for pytest-codspeed."""

from __future__ import annotations

import functools
from typing import Any

import pytest

_MARKERS = ("benchmark", "codspeed_benchmark")


@pytest.fixture
def codspeed_benchmark(benchmark: Any) -> Any:
    """The two fixtures are used in the same way."""
    return benchmark


def pytest_configure(config: pytest.Config) -> None:
    """Declare the marker, for a project that is strict about them."""
    config.addinivalue_line("markers", "codspeed_benchmark: measure the whole test")


def adapt(item: Any) -> None:
    """Give a marked test that has no fixture one, and have it measure the whole test."""
    markers = [marker for name in _MARKERS for marker in item.iter_markers(name)]
    for marker in markers:
        marker.kwargs.pop("max_rounds", None)  # pytest-benchmark refuses what it does not know.
    if markers and "benchmark" not in getattr(item, "fixturenames", ["benchmark"]):
        item.fixturenames = [*item.fixturenames, "benchmark"]
        item.runtest = functools.partial(_measure, item)


def _measure(item: Any) -> None:
    arguments = {name: item.funcargs[name] for name in item._fixtureinfo.argnames}
    item.funcargs["benchmark"](functools.partial(item.obj, **arguments))
