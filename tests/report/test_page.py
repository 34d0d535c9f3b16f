import json

import pytest

import measured
from browser import open_page
from samples import needs_git, write
from wheelbench import Finding, Outcome, Result, UsageError, merge_reports
from wheelbench.history.store import Folder, record
from wheelbench.report.document import result_json

pytestmark = needs_git

PEERS = {"schema": 1, "title": "Rivals", "headings": ["Tool", "MB/s"], "rows": [["<b>ours", "9"]]}


@pytest.fixture
def report(tmp_path):
    commits = measured.commits(tmp_path / "repository", 8)
    history = [
        measured.outcome(commit, hardware, parse=base * (1 if index < 5 else 1.25))
        for index, commit in enumerate(commits)
        for hardware, base in ((measured.X86, 0.01), (measured.ARM, 0.02))
    ]
    record(Folder(tmp_path / "out/results"), history)
    job = {"package": "demo", "target": "cp312-win_amd64", "wheel": f"{'long-' * 15}.whl"}
    outcomes = (
        Outcome(step="build", status="passed", wheel_size=1_230_000, **job),
        Outcome(step="verify", status="failed", findings=(Finding("c", "error", "a", "m"),), **job),
        history[-2],
    )
    write(tmp_path, {"out/result.json": result_json(Result(outcomes))})
    write(tmp_path, {"out/peers/rivals.json": json.dumps(PEERS)})
    return merge_reports([tmp_path / "out"], tmp_path / "out").report, commits


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 360)])
def test_the_page_shows_everything_offline_and_fits_the_screen(report, scheme, width):
    path, commits = report
    with open_page(color_scheme=scheme, viewport={"width": width, "height": 700}) as page:
        page.goto(path.as_uri())
        cell = page.locator(".grid tr", has_text="cp312-win_amd64").inner_text()
        assert " ".join(cell.split()) == "cp312-win_amd64 ✓ build ✗ verify failed 1 finding"
        assert page.locator(".machines td.number").all_inner_texts() == ["40.0 MB/s", "80.0 MB/s"]
        steps = page.locator("li.worse").all_inner_texts()
        assert steps == [f"-20%, worse, at {commits[5]} Change"] * 2
        assert page.locator("line.worse").count() == 2
        text = page.locator("body").inner_text()
        assert "1.23 MB" in text
        assert "<b>ours" in text
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        background = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (background == "rgb(255, 255, 255)") is (scheme == "light")


def test_a_faulty_table_of_peers_is_named(report):
    out = report[0].parent
    write(out, {"peers/rivals.json": json.dumps({**PEERS, "rows": [["alone"]]})})
    with pytest.raises(UsageError, match=r"rivals\.json: each row needs one cell"):
        merge_reports([out], out)
