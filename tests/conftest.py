import contextlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass

import pytest

from local_index import Index
from wheelbench.storage import tools_folder


@dataclass
class Ran:
    """How one run of the command ended."""

    code: int
    stdout: str
    stderr: str

    @property
    def outcomes(self):
        return json.loads(self.stdout)["outcomes"]

    def one(self, step, package=None, target=None):
        [outcome] = [
            each
            for each in self.outcomes
            if each["step"] == step
            and package in (None, each["package"])
            and (target == each["target"] or (target is None and each["target"] != "sdist"))
        ]
        return outcome


@pytest.fixture
def own_cache(tmp_path_factory, monkeypatch):
    """An empty build cache. Downloaded tools stay shared with the user's, being slow to set up."""
    shared = tools_folder()
    shared.mkdir(parents=True, exist_ok=True)
    folder = tmp_path_factory.mktemp("cache")
    with contextlib.suppress(OSError):  # Windows may allow no links
        (folder / "tools").symlink_to(shared, target_is_directory=True)
    monkeypatch.setenv("WHEELBENCH_CACHE_DIR", str(folder))
    # A test that wants one of uv's Pythons sets up a mirror.
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    for name in [name for name in os.environ if name.startswith(("CIBW_", "GITHUB_"))]:
        monkeypatch.delenv(name)
    return folder


@pytest.fixture
def no_index_settings(tmp_path, monkeypatch):
    """Hide this machine's settings of uv and pip. An empty folder stands in for PyPI."""
    for name in [name for name in os.environ if name.startswith(("UV_", "PIP_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", (tmp_path / "no index").as_uri())


@pytest.fixture
def index(no_index_settings, tmp_path, monkeypatch):
    """A package index on this machine, which the user has configured."""
    with Index(tmp_path / "index") as server:
        monkeypatch.setenv("PIP_INDEX_URL", server.url)
        yield server


@pytest.fixture
def backend_calls(tmp_path_factory, monkeypatch):
    """Return a function that gives the sample backend's builds since it was last called."""
    log = tmp_path_factory.mktemp("backend") / "calls.txt"
    log.touch()
    monkeypatch.setenv("WHEELBENCH_SAMPLE_LOG", str(log))

    def take():
        calls = log.read_text().splitlines()
        log.write_text("")
        return calls

    return take


@pytest.fixture
def cli(own_cache, tmp_path):
    """Run the real command in a process of its own. No run may end in a traceback."""

    def run(*arguments, cwd=tmp_path, expect=None):
        command = [sys.executable, "-m", "wheelbench", *map(str, arguments)]
        variables = {**os.environ, "PYTHONIOENCODING": "utf-8"}
        done = subprocess.run(
            command, cwd=cwd, env=variables, capture_output=True, encoding="utf-8", check=False
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert expect in (None, done.returncode), done.stdout + done.stderr
        return Ran(done.returncode, done.stdout, done.stderr)

    return run
