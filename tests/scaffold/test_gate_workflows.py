"""Rehearse the gate and its comment, with the real gh and a server in place of GitHub's."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from rehearsal import Rehearsal, conda_programs
from samples import commit, needs_git, needs_sh, package, write
from wheelbench import init_project

pytestmark = [needs_git, needs_sh]
SUITE = """\
import demo

def test_work(benchmark):
    benchmark.extra_info["name"] = "[a](https://example.invalid) @team"
    benchmark(demo.work)
"""
RUN = "github.event.workflow_run"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        pulls = [{"number": 3, "head": {"sha": "older"}}, {"number": 7, "head": {"sha": "abc"}}]
        is_comments = self.path.startswith("/repos/o/r/issues/7/comments")
        assert is_comments or "head=fork%3Aa%24%28b%29" in self.path
        self.answer(self.server.comments if is_comments else pulls)

    def do_POST(self):
        assert self.path == "/repos/o/r/issues/7/comments"
        user = {"login": "github-actions[bot]"}
        self.server.comments.append({"id": len(self.server.comments), "user": user, **self.given()})
        self.answer({})

    def do_PATCH(self):
        number = int(self.path.removeprefix("/repos/o/r/issues/comments/"))
        self.server.comments[number] |= self.given()
        self.answer({})

    def given(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def answer(self, value):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def github():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        forged = {"id": 0, "user": {"login": "fork"}, "body": "<!-- wheelbench-python-gate.yml -->"}
        server.comments = [forged]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def prepared(tmp_path, files):
    """Return a rehearsal for a project in a subfolder, whose last commit doubles its work."""
    root = tmp_path / "repository"
    commit(package(root / "python", files=files).parent)
    init_project(root / "python", "git+https://example.invalid/wheelbench.git", build=False)
    for size in 1000, 2000:
        commit(write(root, {"python/src/demo/__init__.py": f"def work(): sum(range({size}))"}))
    return Rehearsal(root, tmp_path)


def test_one_comment_holds_the_gates_table_and_is_kept_up_to_date(tmp_path, own_cache, github):
    rehearsal = prepared(tmp_path, {"bench/test_speed.py": SUITE})
    rehearsal.variables = {
        "PATH": conda_programs(tmp_path, "gh") + os.pathsep + os.environ["PATH"],
        "GITHUB_API_URL": f"http://127.0.0.1:{github.server_port}",
        "GITHUB_REPOSITORY": "o/r",
        "GH_NO_UPDATE_NOTIFIER": "1",
        "GH_TELEMETRY": "false",
    }
    event = {"id": "1", "conclusion": "failure", "head_sha": "abc", "html_url": "https://run"}
    event |= {"head_repository.owner.login": "fork", "head_branch": "a$(b)"}
    rehearsal.context |= {f"{RUN}.{key}": value for key, value in event.items()}

    def comment():
        for job in "render", "post":
            runner = rehearsal.job(job, kind="comment")
            assert runner.code == 0, runner.log
        forged, own = github.comments
        assert forged["body"] == own["body"].partition("\n")[0]
        return own["body"]

    assert "The gate ended without a result." in comment()
    gate = rehearsal.job("gate", kind="gate")
    assert gate.code == 1, gate.log
    assert r"| \[a\](https\://example.invalid) \@team | slower |" in comment()


def test_a_project_with_no_workloads_passes_the_gate(tmp_path, own_cache):
    gate = prepared(tmp_path, {}).job("gate", kind="gate")
    assert (gate.code, gate.outputs["benchmarks"]) == (0, "[]")
