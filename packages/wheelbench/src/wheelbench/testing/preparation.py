"""Make the environment and the folder in which a wheel's tests run."""

import dataclasses
import re
import shutil
import uuid
from pathlib import Path

from wheelbench.errors import StepError
from wheelbench.platforms.description import image_variables
from wheelbench.process import Task, hook_places, inherited_variables
from wheelbench.target.environment import Environment
from wheelbench.target.installation import install_wheels
from wheelbench.target.runner import create_environment
from wheelbench.testing.request import TestRequest
from wheelbench.testing.settings import configured_python
from wheelbench.workspace.mentions import checked_test_source

_INSTALL_ARGUMENTS = re.compile(r"\binstall\s([^&;|\n]*)")
_REQUIREMENTS_FILE = re.compile(r"""(?:^|\s)(?:-r|--requirement)[\s="']*([^\s"']+)""")
_SYSTEM_INSTALLER = re.compile(r"\b(?:sudo|yum|dnf|microdnf|apk|apt|apt-get|zypper)\s")


def without_system_installs(task: Task, request: TestRequest) -> TestRequest:
    """A `before-test` that was written for a container must not change this machine."""
    if not (request.contained and _SYSTEM_INSTALLER.search(request.options.before)):
        return request
    task.note("before-test is left out: it would install system packages on this machine")
    return dataclasses.replace(request, options=dataclasses.replace(request.options, before=""))


def new_environment(task: Task, request: TestRequest) -> Environment:
    """Return an empty environment of the target's Python, with the tests' variables."""
    variables = image_variables(request.target.facts) | inherited_variables()
    variables = request.environment.apply(task, variables, request.root)
    variables = request.options.environment.apply(task, variables, request.root)
    python = configured_python(request.package.settings, request.root, request.target)
    siblings = request.siblings
    if _installs_source(request):
        # The constraint would refuse it. The wheel takes its place before any test runs.
        siblings = dataclasses.replace(siblings, names=siblings.names - {request.package.name})
    environment = create_environment(task, request.target, siblings, variables, python=python)
    if python:
        _check_version(environment, python)
    return environment


def prepare(environment: Environment, request: TestRequest) -> None:
    """Run `before-test`, and install the wheel with all that its tests need."""
    options, root = request.options, request.root
    commands = options.before, options.command, request.package.settings.old_cpu_command
    if any(re.search(r"\bpip3?\b", command or "") for command in commands):
        environment.install(["pip"])
    if options.before:
        folders = hook_places(root, request.package.folder, request.target.facts.os)
        places = {**placeholders(request), **folders}
        environment.run_command("before-test", options.before, places, root)
    requires = options.requires
    if _installs_source(request):
        environment.install(requires, root)
        requires = ()
    install_wheels(environment, {request.wheel: options.extras}, requires, root)


def placeholders(request: TestRequest) -> dict[str, Path]:
    """Return what the project's commands may name in braces."""
    return {"project": request.root, "package": request.package.folder, "wheel": request.wheel}


def new_working_folder(environment: Environment, request: TestRequest) -> Path:
    """Return a folder with the `test-sources` that no earlier run has touched."""
    folder = environment.working_folder
    if folder.exists():
        folder.rename(folder.with_name(uuid.uuid4().hex))
    folder.mkdir()
    for name in request.options.sources:
        source, copy = checked_test_source(request.root, name, folder), folder / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, copy, dirs_exist_ok=True)
        else:
            shutil.copy2(source, copy)
    return folder


def _check_version(environment: Environment, python: Path) -> None:
    """An abi3 or a pure wheel installs on other versions too, and would pass for this one."""
    flags = "'t' * bool(s.get_config_var('Py_GIL_DISABLED'))"
    code = f"import sysconfig as s; print(s.get_python_version() + {flags})"
    version = environment.run_python("starting Python", ["-c", code]).split()[-1]
    target = environment.target
    if version != target.version + target.abi_flags:
        raise StepError(f"the pythons setting names {python} for {target}, but it is {version}")
    environment.task.note(f"tested with {python}")


def _installs_source(request: TestRequest) -> bool:
    """Whether `before-test` or a requirement names the package's folder, as `-e .` does."""
    options, places = request.options, placeholders(request)

    def located(word: str) -> Path:
        filled = re.sub(r"\{(project|package)\}", lambda name: str(places[name[1]]), word)
        return (request.root / filled).resolve()

    text = " ".join([*_INSTALL_ARGUMENTS.findall(options.before), *options.requires])
    for file in filter(Path.is_file, map(located, _REQUIREMENTS_FILE.findall(text))):
        text += re.sub("#.*", "", f" {file.read_text(encoding='utf-8-sig', errors='replace')}")
    words = re.findall(r"""(?<![^\s"'])(?:-e)?([\w./{}-]+)(?![^\s"'[])""", text)
    paths = (word for word in words if word.startswith((".", "{")) or "/" in word)
    return any(path == "." or located(path) == request.package.folder for path in paths)
