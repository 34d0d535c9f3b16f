"""A probe of pytest-benchmark tests. Its argument is their file or folder."""

from __future__ import annotations

import gc
import sys
from collections import Counter
from collections.abc import Callable, Generator
from typing import Any

import pytest
from wheelbench_probe import Channel, Clock, Run, leave, outline, places, repeated

_DECLARED = ("bytes", "label", "metric", "name", "unit", "value", "version", "work")
# A project's addopts may ask for what would spread, slow or switch off the workloads.
_OPTIONS = {
    "benchmark_enable": True,
    "benchmark_only": False,
    "benchmark_skip": False,
    "dist": "no",
    "numprocesses": 0,
}


class Probe:
    """A pytest plugin that runs the tests as the harness says."""

    def __init__(self) -> None:
        self.channel = Channel()
        self.troubles: list[dict[str, str]] = []
        self.reports: list[pytest.TestReport] = []
        self.fixture: Any = None

    @pytest.hookimpl(wrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, None, None]:
        """pytest-cov starts tracing within this hook."""
        early_config.known_args_namespace.cov_source = []
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, object, object]:
        """Set the options before other plugins read them."""
        vars(config.option).update(_OPTIONS)
        return (yield)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        """Keep what went wrong with a whole file."""
        if not report.passed:
            self.troubles.append({"name": report.nodeid, **_ending([report])})

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Keep the reports of the present test."""
        self.reports.append(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        """List the workloads, and run those that are asked for."""
        self.intercept()
        gc.enable()
        items = _named([item for item in session.items if "benchmark" in _fixtures(item)])
        self.channel.send(workloads=list(items), troubles=self.troubles)
        chosen = [items[name] for name in self.channel.receive()["run"]]
        for index, item in enumerate(chosen):
            self.channel.receive()
            self.reports, self.fixture = [], None
            following = chosen[index + 1] if index + 1 < len(chosen) else None
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            self.channel.send(**_ending(self.reports), **self.findings(item))
        leave()

    def intercept(self) -> None:
        """Let the harness take its samples, before the fixture does as usual or makes one call."""
        from pytest_benchmark.fixture import BenchmarkFixture

        usual_call, usual_pedantic = BenchmarkFixture.__call__, BenchmarkFixture.pedantic

        def call(fixture: Any, function_to_benchmark: Any, /, *args: Any, **kwargs: Any) -> Any:
            if self.serve(fixture, repeated(function_to_benchmark, args, kwargs), batched=True):
                return usual_call(fixture, function_to_benchmark, *args, **kwargs)
            return usual_pedantic(fixture, function_to_benchmark, args, kwargs)

        def pedantic(fixture: Any, target: Any, *more: Any, **options: Any) -> Any:
            names = ("args", "kwargs", "setup", "teardown", "rounds", "warmup_rounds", "iterations")
            options.update(zip(names, more))  # noqa: B905
            around = {name: options[name] for name in names[:4] if options.get(name)}
            batched = not around.keys() & {"setup", "teardown"}
            run = repeated(target, around.get("args", ()), around.get("kwargs", {}))
            if not batched:
                run = _one_by_one(target, **around)
            measure = self.serve(fixture, run, batched=batched)
            return usual_pedantic(fixture, target, **(options if measure else around))

        BenchmarkFixture.__call__, BenchmarkFixture.pedantic = call, pedantic

    def serve(self, fixture: Any, run: Run, *, batched: bool) -> bool:
        """Serve a test's first use of the fixture. The fixture itself refuses a second."""
        if self.fixture is not None:
            return True
        self.fixture = fixture
        return self.channel.serve(run, batched=batched, declared=_declared(fixture))

    def findings(self, item: Any) -> dict[str, object]:
        """Return what the test declared and measured, and where its source is."""
        if self.fixture is None:
            return {}
        stats = self.fixture.stats
        definitions = item._fixtureinfo.name2fixturedefs.values()
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        return {
            "declared": _declared(self.fixture),
            "samples": stats.stats.data if stats else [],
            "places": places([item.function, *(each[-1].func for each in definitions)]),
            "parameters": outline(parameters),
        }


def _one_by_one(
    target: Callable[..., object],
    args: Any = (),
    kwargs: Any = None,
    setup: Callable[[], Any] | None = None,
    teardown: Callable[..., object] | None = None,
) -> Run:
    def run(loops: int, clock: Clock) -> float:
        total = 0.0
        for _ in range(loops):
            positional, named = (setup and setup()) or (args, kwargs or {})
            total += repeated(target, positional, named)(1, clock)
            if teardown:
                teardown(*positional, **named)
        return total

    return run


def _fixtures(item: pytest.Item) -> list[str]:
    return list(getattr(item, "fixturenames", ()))


def _declared(fixture: Any) -> dict[str, Any]:
    return {key: value for key, value in fixture.extra_info.items() if key in _DECLARED}


def _named(items: list[pytest.Item]) -> dict[str, pytest.Item]:
    """Name a test without its file, unless another file has one of the same name."""
    names = [item.nodeid.partition("::")[2] for item in items]
    uses = Counter(names)
    return {name if uses[name] == 1 else item.nodeid: item for name, item in zip(names, items)}  # noqa: B905


def _ending(reports: Any) -> dict[str, str]:
    for report in reports:
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            last = report.longreprtext.strip().rpartition("\n")[2].removeprefix("E ").strip()
            reason = crash.message.partition("\n")[0] if crash else last
            return {"ended": "failed", "reason": reason, "details": report.longreprtext}
    for report in reports:
        if report.skipped:
            expected = f"it is expected to fail {getattr(report, 'wasxfail', '')}".strip()
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else expected
            return {"ended": "skipped", "reason": reason.removeprefix("Skipped: ")}
    return {"ended": "passed"}


if __name__ == "__main__":
    gc.disable()  # Starting up makes next to no garbage, and every pair pays for it.
    options = ["-p", "no:cacheprovider", "--basetemp=temporary", "--tb=short", "--no-header", "-q"]
    sys.exit(pytest.main([sys.argv[1], *options], plugins=[Probe()]))
