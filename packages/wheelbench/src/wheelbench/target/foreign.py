"""An environment whose Python uv cannot start, so that it is filled from outside."""

import abc
import functools
import re
from collections.abc import Sequence
from pathlib import Path

from wheelbench.process import Task
from wheelbench.target.conda import conda_interpreter, require_conda_python
from wheelbench.target.environment import Argument, Environment
from wheelbench.target.identifier import Target
from wheelbench.target.interpreter import native_python, require_native_python
from wheelbench.target.uv import call_uv

# uv starts a script through sh where the interpreter's path is long or has a space.
_SHEBANG = re.compile(rb"#!/bin/sh\n'''exec' .*\n' '''\n|#!.*(?:python|pypy|graalpy).*\n")


class ForeignEnvironment(Environment, abc.ABC):
    """A native Python of the same version installs the target's wheels into it."""

    uv_options: Sequence[str]
    find_python = staticmethod(conda_interpreter)

    @classmethod
    def check(cls, task: Task, target: Target, python: Path | None) -> str:
        """Return the emulator's name, or raise UnavailableError."""
        if not python:
            require_conda_python(target)
        name = cls._emulator(target)
        require_native_python(task, target)
        return name

    def install(self, requirements: Sequence[Argument], cwd: Path | None = None) -> None:
        """Install requirements as the target would choose them. Only a pure sdist can be built."""
        if not requirements:
            return
        arguments: list[Argument] = ["pip", "install", "--prefix", self.folder, *self.uv_options]
        arguments += ["--python", self._installer, *requirements]
        call_uv(self.task, "installing", arguments, cwd=cwd, variables=self.variables)
        for script in list((self.folder / "bin").iterdir()):
            if script.is_file() and not script.is_symlink():
                content = script.read_bytes()
                if shebang := _SHEBANG.match(content):
                    self._redirect(script, content[shebang.end() :])

    @functools.cached_property
    def _installer(self) -> Path:
        return native_python(self.task, self.target)

    @staticmethod
    @abc.abstractmethod
    def _emulator(target: Target) -> str:
        """Return the emulator's name, or raise UnavailableError if it is not installed."""

    @abc.abstractmethod
    def _redirect(self, script: Path, code: bytes) -> None:
        """Make a console script run its code with the target's Python, not the installer's."""
