"""GitHub itself is out of reach, so the workflow is linted, and its own steps are rehearsed."""

import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml

from rehearsal import SCRIPTS, Rehearsal, conda_programs
from samples import commit, git, monorepo, needs_compiler, needs_git, package, write
from wheelbench import init_project
from wheelbench.scaffold.workflow import KINDS, Workflows
from wheelbench.target import host_target

OURS = Path(__file__).parents[2] / ".github" / "workflows"


@pytest.mark.parametrize("kind", KINDS)
def test_our_workflows_are_those_that_init_writes(kind, tmp_path):
    workflows = Workflows(tmp_path)
    ours = (OURS / workflows.path(kind).name).read_text(encoding="utf-8")
    assert ours == workflows.text(kind, ".")


@pytest.mark.parametrize(
    ("kind", "extra", "name"), [("wheels", "zig", "rattler"), ("history", "asv", "asv")]
)
def test_a_workflow_installs_what_the_extra_asks_for(kind, extra, name, tmp_path):
    project = tomllib.loads((OURS.parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    [wanted] = [line for line in project["optional-dependencies"][extra] if name in line]
    assert f' "{wanted}"' in Workflows(tmp_path).text(kind, ".")


@pytest.mark.parametrize("kind", KINDS)
def test_no_job_that_a_fork_can_reach_both_writes_and_runs_a_repositorys_code(kind, tmp_path):
    workflow = yaml.safe_load(Workflows(tmp_path).text(kind, "."))
    is_reached = bool({"pull_request", "workflow_run"} & workflow[True].keys())
    assert is_reached == (kind in ("wheels", "gate", "comment"))
    for job in workflow["jobs"].values() if is_reached else ():
        writes = "write" in job["permissions"].values()
        assert not (writes and re.search("checkout|pip install", str(job["steps"])))


@pytest.mark.parametrize(
    ("build", "python", "runner"),
    [
        ("cp3*", "3.12", "ubuntu-24.04"),
        ("cp310-* cp311-*", "3.11", "ubuntu-24.04"),
        ("cp313-win_amd64 cp313-macosx_arm64", "3.13", "windows-2025"),
    ],
)
def test_the_gate_runs_where_the_project_has_a_wheel(build, python, runner, tmp_path):
    package(tmp_path, native=True, toml=f'[tool.cibuildwheel]\nbuild = "{build}"')
    init_project(tmp_path, ".", build=False)
    job = yaml.safe_load(Workflows(tmp_path).path("gate").read_text("utf-8"))["jobs"]["gate"]
    assert (job["steps"][1]["with"]["python-version"], job["runs-on"]) == (python, runner)


def test_zizmor_finds_nothing():
    command = [shutil.which("zizmor", path=SCRIPTS), "--offline", "--persona", "pedantic", OURS]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_actionlint_finds_nothing(tmp_path):
    folder = conda_programs(tmp_path, "actionlint")
    command = [shutil.which("actionlint", path=folder), *sorted(OURS.glob("*.yml"))]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@needs_compiler
@needs_git
class TestRehearsal:
    @pytest.fixture
    def repository(self, tmp_path, own_cache):
        root = monorepo(tmp_path / "repository")
        table = f'[tool.cibuildwheel]\nbuild = "{host_target()}"'
        package(root / "packages/core", "core", native=True, toml=table)
        package(root / "packages/app", "app", needs=["core"], toml=table)
        init_project(root, "git+https://example.invalid/wheelbench.git", build=False)
        commit(root)
        return root

    def test_every_runners_wheels_and_results_reach_one_report(self, repository, tmp_path):
        rehearsal = Rehearsal(repository, tmp_path)
        for entry in rehearsal.plan():
            runner = rehearsal.job("wheels", entry)
            assert runner.code == 0, runner.log
        report = rehearsal.job("report")
        assert report.code == 0, report.log
        rows = re.findall(
            r"^\| (core|app) \| \S+ \| (\w+) \| passed", report.summary.read_text(), re.M
        )
        steps = "build", "verify", "verify", "test"
        assert sorted(rows) == sorted((name, step) for name in ("core", "app") for step in steps)
        merged = rehearsal.artifacts / "wheelbench"
        for kind in "wheels", "sdists":
            assert sorted(path.name.split("-")[0] for path in (merged / kind).iterdir()) == [
                "app",
                "core",
            ]
        assert (merged / "report.html").is_file()

    def test_a_runner_that_is_lost_fails_the_report(self, repository, tmp_path):
        rehearsal = Rehearsal(repository, tmp_path)
        _, app = rehearsal.plan()
        assert rehearsal.job("wheels", app).code == 0
        report = rehearsal.job("report")
        assert report.code == 1
        assert f"::error title=build core {host_target()}::this job was planned" in report.log

    def test_a_pull_request_builds_what_it_changed_and_annotates_findings(
        self, repository, tmp_path
    ):
        base = git(repository, "rev-parse", "HEAD").strip()
        commit(
            write(
                repository,
                {"packages/app/hook.py": "rows['app/gone.py'] = 'sha256=' + 'A' * 43 + ',1'"},
            )
        )
        rehearsal = Rehearsal(repository, tmp_path, base)
        [entry] = rehearsal.plan()
        assert (entry["package"], rehearsal.job("wheels", entry).code) == ("app", 1)
        report = rehearsal.job("report")
        assert report.code == 1
        assert re.search(
            r"^::error title=record-\S+ in app-1.0\S+::app/gone.py: ", report.log, re.M
        )
        assert re.search(r"^\| core \| \S+ \| build \| passed", report.summary.read_text(), re.M)

    def test_a_pull_request_that_changes_no_package_passes_with_no_job(self, repository, tmp_path):
        base = git(repository, "rev-parse", "HEAD").strip()
        commit(write(repository, {"README.md": "words"}))
        rehearsal = Rehearsal(repository, tmp_path, base)
        assert rehearsal.plan() == []
        assert rehearsal.job("report").code == 0
