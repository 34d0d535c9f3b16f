"""A probe of pytest-benchmark tests. Its argument is their file or folder."""

from __future__ import annotations

import functools
import gc
import inspect
import os
import re
import sys
import time
from collections.abc import Generator
from typing import Any

import pytest
import wheelbench_codspeed
from wheelbench_probe import LEAST_ROUNDS, Channel, Rounds, exit_now, locations, stable_form
from wheelbench_results import describe

_DECLARED = ("bytes", "label", "metric", "name", "unit", "value", "version", "work")
# A project's addopts may ask for what would spread, slow or switch off the workloads.
_OPTIONS = {
    "benchmark_enable": True,
    "benchmark_only": False,
    "benchmark_skip": False,
    "codspeed": False,
    "dist": "no",
    "numprocesses": 0,
}
# Every round of `pedantic` runs anyway, so this many are sampled however long they take.
_PACED_ROUNDS = 200
# The same as in suite.py, which this Python cannot import.
_USES_FIXTURE = re.compile(
    rb"def \w+\([^)]*\b(codspeed_)?benchmark\b|mark\.(codspeed_)?benchmark\b"
)


class Probe:
    """A pytest plugin that runs the tests as the harness says."""

    def __init__(self) -> None:
        self.channel = Channel()
        self.uncollected: list[dict[str, str]] = []
        self.reports: list[pytest.TestReport] = []
        self.fixture: Any = None
        self.result: tuple[str, str] | None = None

    def pytest_addoption(self, parser: pytest.Parser) -> None:
        """That plugin is registered only after the options have been read."""
        wheelbench_codspeed.add_options(parser)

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

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, Any]:
        """Keep what went wrong with a whole file, unless it has no workload."""
        report = yield
        is_file = collector.path.is_file()
        if not report.passed and (not is_file or _USES_FIXTURE.search(collector.path.read_bytes())):
            self.uncollected.append({"name": report.nodeid, **_ending([report])})
        return report

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        """Come after pytest-codspeed, so that this fixture takes the place of its own."""
        session.config.pluginmanager.register(wheelbench_codspeed)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Keep the reports of the present test."""
        self.reports.append(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        """List the workloads, and run those that are asked for."""
        self.intercept()
        gc.enable()
        for item in session.items:
            wheelbench_codspeed.adapt(item)
        tests = (item for item in session.items if "benchmark" in getattr(item, "fixturenames", ()))
        items = {item.nodeid: item for item in tests}
        names = {key: key.partition("::")[2] for key in items}
        self.channel.send(workloads=names, uncollected=self.uncollected)
        chosen = [items[name] for name in self.channel.receive()["run"]]
        for index, item in enumerate(chosen):
            self.channel.receive()
            self.reports, self.fixture, self.result = [], None, None
            following = chosen[index + 1] if index + 1 < len(chosen) else None
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            self.channel.send(**_ending(self.reports), **self.findings(item))
        exit_now()

    def intercept(self) -> None:
        """Let the harness take samples at a test's first use of the fixture. A second fails."""
        from pytest_benchmark.fixture import BenchmarkFixture

        usual_call, usual_pedantic = BenchmarkFixture.__call__, BenchmarkFixture.pedantic

        def call(fixture: Any, /, function_to_benchmark: Any, *args: Any, **kwargs: Any) -> Any:
            if self.fixture is None:
                self.fixture = fixture
                if not _serve(self.channel, fixture, function_to_benchmark, args, kwargs):
                    return self.keep(usual_pedantic(fixture, function_to_benchmark, args, kwargs))
            return self.keep(usual_call(fixture, function_to_benchmark, *args, **kwargs))

        def pedantic(fixture: Any, *args: Any, **kwargs: Any) -> Any:
            if self.fixture is not None:
                return usual_pedantic(fixture, *args, **kwargs)
            self.fixture = fixture
            bound = inspect.signature(usual_pedantic).bind(fixture, *args, **kwargs)
            bound.apply_defaults()
            return self.keep(_Pedantic(self.channel, fixture, bound.arguments).run(usual_pedantic))

        BenchmarkFixture.__call__, BenchmarkFixture.pedantic = call, pedantic

    def keep(self, value: Any) -> Any:
        """Describe what the workload returned, before the test can change it."""
        if inspect.iscoroutine(value):
            pytest.skip("its function only makes a coroutine: wrap it in one that runs that")
        self.result = describe(value) if os.environ.get("WHEELBENCH_RESULTS") else None
        return value

    def findings(self, item: Any) -> dict[str, object]:
        """Return what the test declared and measured, and where its source is."""
        if self.fixture is None:
            return {}
        stats = self.fixture.stats
        definitions = item._fixtureinfo.name2fixturedefs.values()
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if self.fixture._timer is not time.perf_counter:  # Another clock starts another series.
            parameters = {**parameters, "benchmark timer": self.fixture._timer}
        return {
            "declared": _declared(self.fixture),
            "samples": stats.stats.data if stats else [],
            "locations": locations([item.function, *(each[-1].func for each in definitions)]),
            "parameters": stable_form(parameters),
            "result": self.result,
        }


def _serve(channel: Channel, fixture: Any, function: Any, args: Any, kwargs: Any) -> bool:
    """Serve `benchmark(...)` with the fixture's own runner, which obeys `disable_gc`."""
    runner, timer = fixture._make_runner(function, args, kwargs), fixture._timer
    tick = 0 if timer is time.perf_counter else fixture._get_precision(timer)
    rounds = Rounds(
        channel,
        timer,
        declared=_declared(fixture),
        least_rounds=min(fixture._min_rounds, LEAST_ROUNDS),
        most_seconds=fixture._max_time,
        least_reading=max(fixture._min_time, tick * fixture._calibration_precision),
    )
    warm_up = (fixture._warmup, fixture._max_time) if fixture._warmup else ()
    return rounds.serve(lambda loops, clock: runner(range(loops), clock), *warm_up)


class _Pedantic:
    """One use of `benchmark.pedantic`. The fixture makes every call, and the harness says when.

    A round is reported when the next would begin, so its teardown never meets the other side's.
    """

    def __init__(self, channel: Channel, fixture: Any, options: dict[str, Any]) -> None:
        self._channel, self._fixture, self._options = channel, fixture, options
        self._warmups = options["warmup_rounds"]
        self._rounds: Rounds | None = None
        self._is_sampled = False
        self._seconds: float | None = None

    def run(self, pedantic: Any) -> Any:
        make_runner, setup = self._fixture._make_runner, self._options["setup"]

        def paced_setup() -> Any:
            self._begin()
            return setup()

        self._fixture._make_runner = lambda *call: functools.partial(self._time, make_runner(*call))
        result = pedantic(**{**self._options, "setup": paced_setup if setup else None})
        self._begin()
        return result

    def _begin(self) -> None:
        if self._warmups or (self._is_sampled and self._seconds is None):
            return
        if self._rounds is None:
            self._rounds = Rounds(
                self._channel,
                self._fixture._timer,
                declared=_declared(self._fixture),
                calls=self._options["iterations"],
                least_rounds=min(self._options["rounds"], _PACED_ROUNDS),
                most_rounds=self._options["rounds"],
            )
        elif self._seconds is not None:
            self._rounds.end(self._seconds)
        self._is_sampled, self._seconds = bool(self._rounds.begin()), None

    def _time(self, runner: Any, loops: range | None) -> Any:
        self._begin()
        self._warmups = max(self._warmups - 1, 0)
        if not (self._rounds and self._is_sampled):
            return runner(loops)
        timing = runner(loops, self._rounds.clock)
        self._seconds = timing if loops else timing[0]
        return timing


def _declared(fixture: Any) -> dict[str, Any]:
    return {key: value for key, value in fixture.extra_info.items() if key in _DECLARED}


def _ending(reports: Any) -> dict[str, str]:
    for report in reports:
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            last = report.longreprtext.strip().rpartition("\n")[2].removeprefix("E ").strip()
            reason = crash.message.partition("\n")[0] if crash else last
            return {"status": "failed", "reason": reason, "details": report.longreprtext}
    for report in reports:
        if report.skipped:
            expected = f"it is expected to fail {getattr(report, 'wasxfail', '')}".strip()
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else expected
            return {"status": "skipped", "reason": reason.removeprefix("Skipped: ")}
    return {"status": "passed"}


if __name__ == "__main__":
    gc.disable()  # Starting up makes next to no garbage, and every pair pays for it.
    options = ["-p", "no:cacheprovider", "--basetemp=temporary", "--tb=short", "--no-header", "-q"]
    sys.exit(pytest.main([sys.argv[1], *options], plugins=[Probe()]))
