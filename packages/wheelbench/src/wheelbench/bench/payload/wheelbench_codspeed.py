"""A pytest plugin that has pytest-benchmark run the tests that are written for pytest-codspeed."""

from __future__ import annotations

import functools
import importlib.util
import inspect
from typing import Any

import pytest

_MARKERS = ("benchmark", "codspeed_benchmark")


@pytest.fixture
def codspeed_benchmark(benchmark: Any) -> Any:
    """The two fixtures are used in the same way."""
    return benchmark


def add_options(parser: pytest.Parser) -> None:
    """Take pytest-codspeed's options where it is absent: a project's addopts may have them."""
    if importlib.util.find_spec("pytest_codspeed") is None:
        parser.addoption("--codspeed", action="store_true")
        for name in "mode", "warmup-time", "max-time", "max-rounds":
            parser.addoption(f"--codspeed-{name}")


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
        item.runtest = functools.partial(_measure, item, item.runtest)


def _measure(item: Any, runtest: Any) -> None:
    """A plain function is called without pytest's hooks, whose time would hide a change."""
    if type(item) is pytest.Function and not inspect.iscoroutinefunction(item.obj):
        arguments = {name: item.funcargs[name] for name in item._fixtureinfo.argnames}
        runtest = functools.partial(item.obj, **arguments)
    item.funcargs["benchmark"](runtest)
