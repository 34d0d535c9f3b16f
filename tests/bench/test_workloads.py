"""How this repository's suites find their workloads, and what versions they give them."""

import runpy
import sys
from pathlib import Path

import pytest

WORKLOAD = Path(__file__).parents[2] / "bench" / "workload.py"
workloads_of = runpy.run_path(str(WORKLOAD))["workloads_of"]


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(WORKLOAD.parent)

    def load(suite, package=""):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        (folder / "demo_workloads.py").write_text(suite)
        (folder / "spoke_demo.py").write_text(package)
        monkeypatch.syspath_prepend(folder)
        try:
            return workloads_of("demo")
        finally:
            for name in "demo_workloads", "spoke_demo":
                sys.modules.pop(name, None)

    return load


def test_a_package_that_is_not_installed_has_no_workloads(load):
    assert load("import spoke_absent") == []


@pytest.mark.parametrize("module", ["absent_library", "spoke_demo.absent"])
def test_any_other_missing_module_is_an_error(load, module):
    with pytest.raises(ModuleNotFoundError):
        load(f"import {module}")


def test_the_version_follows_the_suite_and_not_the_package(load):
    suite = """
from functools import partial
from spoke_demo import work
from workload import Workload
def prepare(): return work({})
WORKLOADS = [Workload("name", "label", partial(prepare))]
"""
    first, faster, larger = (
        load(suite.format(size), f"def work(size): return {result}")[0].version
        for size, result in ((1, 1), (1, 2), (2, 1))
    )
    assert first == faster != larger
