"""A wheel's test environment, open for the user's own commands."""

from collections.abc import Sequence
from pathlib import Path

from wheelbench.process import Task, fill
from wheelbench.testing.layout import find_tests
from wheelbench.testing.preparation import (
    new_environment,
    new_working_folder,
    placeholders,
    prepare,
    without_system_installs,
)
from wheelbench.testing.request import TestRequest


class Shell:
    """The environment and the folder in which a wheel's tests would start."""

    def __init__(self, task: Task, request: TestRequest) -> None:
        self._request = request = without_system_installs(task, request)
        self._environment = new_environment(task, request)
        prepare(self._environment, request)
        self._folder = new_working_folder(self._environment, request)
        if not request.options.command and find_tests(request.package):
            request.package.copy_files(self._folder)

    @property
    def folder(self) -> Path:
        """Where commands start."""
        return self._folder

    @property
    def test_command(self) -> str:
        """The line that runs the package's tests here, or "" if it has none."""
        request = self._request
        if command := request.options.command:
            return fill(command, self._places(), windows=request.target.facts.os.uses_cmd)
        folders = find_tests(request.package)
        return " ".join(["python -m pytest", *folders]) if folders else ""

    def run(self, command: Sequence[str] = ()) -> int:
        """Run a program, or else the target's shell, on this process's streams. Return its status.

        An argument may hold `{project}`, `{package}` and `{wheel}`.
        """
        words = list(command)
        for name, place in self._places().items():
            words = [word.replace(f"{{{name}}}", place) for word in words]
        return self._environment.attach(words, self._folder)

    def _places(self) -> dict[str, str]:
        places = placeholders(self._request)
        return {name: self._environment.spelling_of(place) for name, place in places.items()}
