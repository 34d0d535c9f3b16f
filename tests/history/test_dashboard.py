import json
import re
import subprocess
import sys

import pytest

import measured
from browser import dashboard_assets, open_page
from samples import needs_git, write
from wheelbench.history.store import Folder, record

pytest.importorskip("asv", reason="the asv extra is not installed")
pytestmark = needs_git

HOSTILE = '<img src=x onerror="boom()">'
GREEN, RED = "rgb(221, 255, 221)", "rgb(255, 221, 221)"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Twelve commits on two machines. At the seventh, one workload slows and another gains."""
    root = tmp_path_factory.mktemp("project") / "a répo"
    commits = measured.commits(root, 12)
    outcomes = [measured.outcome(commits[0], version="v0", started=1.0, slows=9.0)]
    for index, commit in enumerate(commits):
        for hardware, base in (measured.X86, 0.01), (measured.ARM, 0.02):
            base *= 1 + index % 3 / 1000
            factor = 1 if index < 6 else 2
            seconds = {"slows": base * factor, "gains": base / factor, HOSTILE: base}
            version = f"as checked out on {hardware.architecture}"
            outcomes.append(measured.outcome(commit, hardware, version, **seconds))
    record(Folder(root / ".wheelbench/results"), outcomes)
    command = [sys.executable, "-m", "wheelbench", "publish", "--serve"]
    with subprocess.Popen(command, cwd=root, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(match[0] for line in server.stderr if (match := re.search(r"http\S+", line)))
            yield url, root / ".wheelbench/dashboard"
        finally:
            server.terminate()


def test_only_a_longer_time_is_a_regression(served):
    found = json.loads((served[1] / "regressions.json").read_bytes())["regressions"]
    assert [re.sub(r"_\w+$", "", each[0]) for each in found] == ["demo.time.slows"] * 2


def test_each_machine_has_a_throughput_graph_and_an_old_version_keeps_its_own(served):
    index = json.loads((served[1] / "index.json").read_bytes())
    assert set(index["machines"]) == {measured.X86.name, measured.ARM.name}
    units = {each["pretty_name"]: each["unit"] for each in index["benchmarks"].values()}
    assert (units["slows: throughput"], units["slows (earlier, v0): time"]) == ("MB/s", "seconds")
    [graph] = served[1].glob(f"graphs/**/machine-{measured.X86.name}/**/*throughput.gains*")
    rates = [rate for _, rate in json.loads(graph.read_bytes())]
    assert rates == pytest.approx([100] * 6 + [200] * 6, rel=0.003)


def test_the_pages_work_in_chromium_and_colour_a_gain_green(served, tmp_path):
    url = served[0]
    assert url.startswith("http://127.0.0.1:")
    with open_page(dashboard_assets(tmp_path)) as page:
        page.goto(url)
        page.locator(".benchmark-container canvas").first.wait_for()
        assert page.locator(".benchmark-text img").count() == 0
        page.locator(".benchmark-container", has_text="gains: throughput").click()
        page.locator("#main-graph canvas").first.wait_for()
        assert page.locator("#main-graph .legendLabel").count() == 2

        page.goto(f"{url}#/summarylist")
        expected = {"gains: throughput": GREEN, "gains: time": GREEN}
        expected |= {"slows: throughput": RED, "slows: time": RED}
        for name, colour in expected.items():
            cell = page.locator("#summarylist-body tr", has_text=name).locator("td.change")
            assert cell.evaluate("cell => getComputedStyle(cell).backgroundColor") == colour

        page.goto(f"{url}#/regressions")
        listed = page.locator("#regressions-body table:not(.ignored)")
        listed.get_by_text("demo.time.slows").first.wait_for()
        assert "throughput" not in listed.inner_text()


def test_an_empty_history_says_what_to_do(tmp_path, cli):
    measured.commits(tmp_path, 1)
    assert "`wheelbench bench --record` adds some" in cli("publish", expect=2).stderr


def test_a_faulty_result_file_is_named(tmp_path, cli):
    measured.commits(tmp_path, 1)
    write(tmp_path, {".wheelbench/results/machine/odd.json": '{"results": 5}'})
    assert "odd.json is not a file of asv's results" in cli("publish", expect=2).stderr
