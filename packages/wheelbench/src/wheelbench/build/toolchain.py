"""What the local builder asks of a set of compilers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from wheelbench.build.backend import ConfigSettings
from wheelbench.build.observation import Observer
from wheelbench.build.request import BuildCase, BuildRequest
from wheelbench.process import Task
from wheelbench.target.environment import Environment


class Toolchain(Protocol):
    """The compilers of one build."""

    name: str

    def __init__(self, task: Task, request: BuildRequest, variables: Mapping[str, str]) -> None: ...

    @staticmethod
    def check(task: Task, case: BuildCase) -> str:
        """Name these compilers, or raise if they cannot build the case."""

    def identity(self) -> Mapping[str, object]:
        """Describe the compilers, so that whatever changes their output changes this."""

    def compiler(self) -> str:
        """Return a name and a version."""

    def activate(self, environment: Environment) -> Mapping[str, str]:
        """Set the compilers up, and return the variables that make a build use them."""

    def build(self, observer: Observer, source: Path, settings: ConfigSettings) -> Path:
        """Build the wheel in an environment that has those variables."""
