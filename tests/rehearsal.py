"""Run a workflow's own steps on this machine, since GitHub is out of reach."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
import yaml

from samples import git
from wheelbench.errors import UnavailableError
from wheelbench.process import Task
from wheelbench.target import host_target
from wheelbench.target.conda import conda_prefix

SCRIPTS = sysconfig.get_path("scripts")


def conda_programs(folder, package):
    """Return the folder of a conda-forge package's programs."""
    pytest.importorskip("rattler", reason="the zig extra is not installed")
    with Task(folder / "log", 600) as task:
        try:
            prefix = conda_prefix(task, host_target().facts.conda, [package])
        except UnavailableError as error:
            pytest.skip(str(error))
    return os.pathsep.join(map(str, [prefix / "bin", prefix / "Library/bin"]))


class Rehearsal:
    """A folder stands for each runner, and a copy for each artifact.

    `context` has the values of GitHub's expressions, and `variables` those of every runner.
    """

    def __init__(self, repository, folder, base="", *, tag=False):
        self.repository, self.folder = repository, folder
        self.artifacts = folder / "artifacts"
        self.variables = {}
        self.context = {
            "github.event.pull_request.base.sha": base,
            "github.ref_type == 'tag' && 'yes' || ''": "yes" * tag,
            "github.token": "token",
            "runner.os == 'Linux'": True,
            "runner.os == 'Windows'": False,
        }

    def plan(self):
        runner = self.job("plan")
        assert runner.code == 0, runner.log
        entries = json.loads(runner.outputs["matrix"])["include"]
        assert runner.outputs["jobs"] == str(len(entries))
        return entries

    def job(self, name, entry=None, kind=""):
        folder = self.repository / ".github/workflows"
        file = min(folder.glob(f"wheelbench*{kind}.yml"), key=lambda path: len(path.name))
        workflow = yaml.safe_load(file.read_text(encoding="utf-8"))
        runner = Runner(self, workflow, entry or {})
        for step in workflow["jobs"][name]["steps"]:
            runner.step(step)
        return runner


class Runner:
    def __init__(self, rehearsal, workflow, entry):
        folder = rehearsal.folder / f"runner-{len(list(rehearsal.folder.glob('runner-*')))}"
        self.rehearsal, self.workflow = rehearsal, workflow
        self.work, self.temp = folder / "work", folder / "temp"
        self.output, self.summary = folder / "output", folder / "summary"
        self.temp.mkdir(parents=True)
        self.output.touch()
        self.code, self.log = 0, ""
        self.context = rehearsal.context | {f"matrix.{key}": value for key, value in entry.items()}
        self.context["runner.temp"] = str(self.temp)

    @property
    def outputs(self):
        return dict(line.split("=", 1) for line in self.output.read_text().splitlines())

    def fill(self, values):
        def value(match):
            return self.context[match[1]]

        return {key: re.sub(r"\$\{\{ (.+?) \}\}", value, str(text)) for key, text in values.items()}

    def step(self, step):
        condition = step.get("if")
        self.context["steps.plan.outputs.suites != '0'"] = self.outputs.get("suites") != "0"
        always = condition == "${{ !cancelled() }}"
        if not always and (self.code or (condition and not self.context[condition])):
            return
        action, inputs = step.get("uses", "").partition("@")[0], self.fill(step.get("with", {}))
        if action == "actions/checkout":
            git(self.temp, "clone", "--quiet", self.rehearsal.repository, self.work)
        elif action == "actions/upload-artifact":
            self.upload(Path(inputs["path"]), self.rehearsal.artifacts / inputs["name"])
        elif action == "actions/download-artifact":
            found = list(self.rehearsal.artifacts.glob(inputs.get("pattern") or inputs["name"]))
            for artifact in found:
                shutil.copytree(artifact, Path(inputs["path"], artifact.name if found[1:] else ""))
        elif "run" in step and "pip install" not in step["run"]:
            settings = self.fill(
                {"in": (self.workflow["defaults"]["run"] | step).get("working-directory", "")}
            )
            variables = self.fill(self.workflow["env"] | step.get("env", {}))
            self.run(step["run"], self.work / settings["in"], variables)
        else:
            assert action == "actions/setup-python" or "pip install" in step["run"]

    def upload(self, source, artifact):
        if source.exists():
            shutil.rmtree(artifact, ignore_errors=True)
            shutil.copytree(source, artifact, ignore=shutil.ignore_patterns(".*"))

    def run(self, command, folder, variables):
        variables |= {
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_OUTPUT": str(self.output),
            "GITHUB_STEP_SUMMARY": str(self.summary),
        }
        variables = {**os.environ, **variables, **self.rehearsal.variables}
        variables["PATH"] = SCRIPTS + os.pathsep + variables["PATH"]
        # The container has tests of its own.
        command = command.replace("--builder cibuildwheel", "--builder local")
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", command],
            cwd=folder,
            env=variables,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        self.code, self.log = done.returncode, done.stdout + done.stderr
