"""GitHub itself is out of reach, so the workflow is linted, and its own steps are rehearsed."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
import tomllib
from pathlib import Path

import pytest
import yaml

from samples import commit, git, monorepo, needs_compiler, needs_git, package, write
from wheelbench import init_project
from wheelbench.errors import UnavailableError
from wheelbench.process import Task
from wheelbench.scaffold.workflow import workflow_text
from wheelbench.target import host_target
from wheelbench.target.conda import conda_prefix

OURS = Path(__file__).parents[2] / ".github" / "workflows"
SCRIPTS = sysconfig.get_path("scripts")


def test_our_wheels_workflow_is_the_one_that_init_writes():
    assert (OURS / "wheels.yml").read_text(encoding="utf-8") == workflow_text(".")


def test_the_workflow_installs_the_py_rattler_that_the_zig_extra_asks_for():
    project = tomllib.loads((OURS.parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    [wanted] = [line for line in project["optional-dependencies"]["zig"] if "rattler" in line]
    assert f'pip install "{wanted}"' in workflow_text(".")


def test_zizmor_finds_nothing():
    command = [shutil.which("zizmor", path=SCRIPTS), "--offline", "--persona", "pedantic", OURS]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_actionlint_finds_nothing(tmp_path):
    with Task(tmp_path / "log", 600) as task:
        try:
            prefix = conda_prefix(task, host_target().facts.conda, ["actionlint"])
        except UnavailableError as error:
            pytest.skip(str(error))
    command = [shutil.which("actionlint", path=prefix / "bin"), *sorted(OURS.glob("*.yml"))]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr


class Rehearsal:
    """Runs a workflow's jobs, with a folder for each runner and copies for artifacts."""

    def __init__(self, repository, folder, base=""):
        text = (repository / ".github/workflows/wheelbench.yml").read_text(encoding="utf-8")
        self.jobs = yaml.safe_load(text)["jobs"]
        self.repository, self.folder, self.base = repository, folder, base
        self.artifacts = folder / "artifacts"

    def plan(self):
        runner = self.job("plan")
        assert runner.code == 0, runner.log
        outputs = dict(line.split("=", 1) for line in runner.output.read_text().splitlines())
        entries = json.loads(outputs["matrix"])["include"]
        assert outputs["jobs"] == str(len(entries))
        return entries

    def job(self, name, entry=None):
        runner = Runner(self, self.folder / f"{name}-{entry['name'] if entry else ''}", entry or {})
        for step in self.jobs[name]["steps"]:
            runner.step(step)
        return runner


class Runner:
    def __init__(self, rehearsal, folder, entry):
        self.rehearsal, self.work, self.temp = rehearsal, folder / "work", folder / "temp"
        self.output, self.summary = folder / "output", folder / "summary"
        self.temp.mkdir(parents=True)
        self.code, self.log = 0, ""
        self.context = {f"matrix.{key}": value for key, value in entry.items()}
        self.context["runner.os == 'Linux'"] = True
        self.context["runner.temp"] = str(self.temp)
        self.context["github.event.pull_request.base.sha"] = rehearsal.base

    def fill(self, values):
        def value(match):
            return self.context[match[1]]

        return {key: re.sub(r"\$\{\{ (\S+) \}\}", value, str(text)) for key, text in values.items()}

    def step(self, step):
        condition = step.get("if")
        always = condition == "${{ !cancelled() }}"
        if not always and (self.code or (condition and not self.context[condition])):
            return
        action, inputs = step.get("uses", "").partition("@")[0], self.fill(step.get("with", {}))
        if action == "actions/checkout":
            git(self.temp, "clone", "--quiet", self.rehearsal.repository, self.work)
        elif action == "actions/upload-artifact":
            self.upload(Path(inputs["path"]), self.rehearsal.artifacts / inputs["name"])
        elif action == "actions/download-artifact":
            for artifact in self.rehearsal.artifacts.glob(inputs["pattern"]):
                shutil.copytree(artifact, Path(inputs["path"], artifact.name))
        elif step.get("run", "").startswith("wheelbench "):
            self.run(step["run"], self.fill(step.get("env", {})))
        else:
            assert action == "actions/setup-python" or "pip install" in step["run"]

    def upload(self, source, artifact):
        shutil.copytree(source, artifact, ignore=shutil.ignore_patterns(".*"))

    def run(self, command, variables):
        variables |= {
            "PATH": SCRIPTS + os.pathsep + os.environ["PATH"],
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_OUTPUT": str(self.output),
            "GITHUB_STEP_SUMMARY": str(self.summary),
        }
        # The container has tests of its own.
        command = command.replace("--builder cibuildwheel", "--builder local")
        done = subprocess.run(
            ["bash", "-ec", command],
            cwd=self.work,
            env={**os.environ, **variables},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        self.code, self.log = done.returncode, done.stdout + done.stderr


@needs_compiler
@needs_git
class TestRehearsal:
    @pytest.fixture
    def repository(self, tmp_path, own_cache):
        root = monorepo(tmp_path / "repository")
        table = f'[tool.cibuildwheel]\nbuild = "{host_target()}"'
        package(root / "packages/core", "core", native=True, toml=table)
        package(root / "packages/app", "app", needs=["core"], toml=table)
        init_project(root, "git+https://example.invalid/wheelbench.git")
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
