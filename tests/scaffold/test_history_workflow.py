"""Rehearse the history workflow's own commands, with a bare repository for GitHub."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path

import pytest
import yaml

import measured
from samples import git, needs_git, needs_sh, write
from wheelbench import Result
from wheelbench.report.document import result_json

pytestmark = [needs_git, needs_sh]
FILE = Path(__file__).parents[2] / ".github/workflows/wheelbench-history.yml"


def test_two_runs_that_overlap_both_reach_the_history_and_the_dashboard(tmp_path, own_cache):
    pytest.importorskip("asv", reason="the asv extra is not installed")
    workflow = yaml.safe_load(FILE.read_text(encoding="utf-8"))
    steps = workflow["jobs"]["record"]["steps"]
    scripts = [step["run"] for step in steps if "wheelbench " in step.get("run", "")]
    commits = measured.commits(tmp_path / "source", 2)
    git(tmp_path, "clone", "--bare", "source", "origin")
    for commit in commits:
        git(tmp_path, "clone", "origin", str(commit))
    for commit in commits:
        temp = tmp_path / f"temp-{commit}"
        for hardware in measured.X86, measured.ARM:
            result = Result((measured.outcome(commit, hardware, work=1.0),))
            write(temp, {f"measured/{hardware.architecture}/result.json": result_json(result)})
        path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
        variables = {**os.environ, **workflow["env"], "RUNNER_TEMP": str(temp), "PATH": path}
        for step in scripts:
            subprocess.run(
                ["bash", "-ec", step], cwd=tmp_path / str(commit), env=variables, check=True
            )
    index = json.loads((temp / "out/dashboard/index.json").read_bytes())
    assert (len(index["machines"]), len(index["revision_to_hash"])) == (2, 2)
    assert git(tmp_path / "origin", "rev-list", "--count", "benchmark-results") == "2\n"
    assert (temp / "out/dashboard/report.html").is_file()
