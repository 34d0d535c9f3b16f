"""The container engine, the image, and the container that cibuildwheel makes from them."""

import os
import shlex
import shutil
import uuid
from pathlib import Path

from wheelbench.errors import MissingToolError, StepError, UnavailableError
from wheelbench.platforms.host import system_install
from wheelbench.process import CommandError, Task, query
from wheelbench.workspace.cibw import ContainerOptions

_LABEL = "wheelbench.run"


class Container:
    """One run's container. cibuildwheel picks its name, so a label tells it from all others."""

    def __init__(self, task: Task, options: ContainerOptions) -> None:
        self._task = task
        self._options = options
        self._label = f"{_LABEL}={uuid.uuid4()}"
        self.engine = options.engine

    @property
    def option(self) -> str:
        """The project's `container-engine` option, with what it takes to find and end this one."""
        # With --rm nothing could be copied out. bash ignores SIGTERM, for which podman would wait.
        arguments = [word for word in self._options.create_args if word != "--rm"]
        arguments += [f"--label={self._label}", "--stop-signal=SIGKILL"]
        unmounted = not self._options.host_mount
        return (
            f"{self.engine}; create_args: {shlex.join(arguments)}; disable_host_mount: {unmounted}"
        )

    def check(self) -> None:
        """Raise unless the engine works, and has the image or may pull it."""
        if not shutil.which(self.engine):
            raise self._missing("which is not installed", system_install(self.engine))
        if self._has_image():
            return
        try:
            self._task.capture(f"reaching {self.engine}", [self.engine, "ps", "--quiet"])
        except CommandError as error:
            raise self.unusable(error.output.strip().rpartition("\n")[2]) from error
        if "--pull never" in " ".join(self._options.create_args).replace("=", " "):
            cause = f"{self.engine} has no image {self._options.image}"
            raise UnavailableError(f"{cause}, and container-engine says --pull=never")

    def fetch_image(self) -> None:
        """Pull the image unless it is here."""
        image, platform = self._options.image, f"--platform={self._options.platform}"
        if not self._has_image():
            self._task.run(f"pulling {image}", [self.engine, "pull", platform, image])

    def copy_out(self, folder: Path, destination: Path) -> None:
        """Copy what is in one of the container's folders, also after it has stopped."""
        for name in self._names():
            command = [self.engine, "cp", f"{name}:{folder}/.", str(destination)]
            self._task.run("copying from the container", command)
            return
        raise StepError(f"{self.engine} no longer has cibuildwheel's container")

    def salvage(self, folder: Path, destination: Path) -> None:
        """Like `copy_out`, after a failed run: its error stays last in the log, copied or not."""
        for name in self._names():
            query([self.engine, "cp", f"{name}:{folder}/.", destination])

    def remove(self) -> None:
        """Remove the container. The task starts nothing after Ctrl-C or its limit, so not by it."""
        asked = os.environ.get("CIBW_DEBUG_KEEP_CONTAINER", "").lower()
        for name in self._names():
            if asked in ("1", "on", "t", "true", "y", "yes"):
                self._task.note(f"CIBW_DEBUG_KEEP_CONTAINER kept the container {name}")
            elif query([self.engine, "rm", "--force", "--volumes", name]) is None:
                self._task.note(f"a container is left. Remove it with `{self.engine} rm -f {name}`")

    def unusable(self, cause: str) -> MissingToolError:
        """Return the error for an engine that is installed, and does not work."""
        return self._missing(f"which does not work here ({cause}): start it, and let this user in")

    def _missing(self, state: str, install: str = "") -> MissingToolError:
        other = "podman" if self.engine == "docker" else "docker"
        instead = f"--builder local or CIBW_CONTAINER_ENGINE={other} does without it"
        return MissingToolError(f"cibuildwheel needs {self.engine}, {state}; {instead}", install)

    def _has_image(self) -> bool:
        return bool(query([self.engine, "image", "inspect", self._options.image]))

    def _names(self) -> list[str]:
        command = [self.engine, "ps", "--all", "--quiet", "--filter", f"label={self._label}"]
        return (query(command) or "").split()
