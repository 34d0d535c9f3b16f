"""Say why a run of cibuildwheel failed. Its log is all that it gives."""

import re

from wheelbench.build.cibuildwheel.container import Container
from wheelbench.build.native import no_native_code
from wheelbench.errors import StepError, UnavailableError, WheelbenchError
from wheelbench.process import CommandError

_STARTING = "Starting container image"
_STAGES = {
    _STARTING: "starting the container",
    "Copying project into container": "copying the project into the container",
    "Running before_all": "before-all",
    "Installing Python": "installing Python",
    "Setting up build environment": "setting up Python",
    "Installing build tools": "installing the build tools",
    "Running before_build": "before-build",
    "Building wheel": "building the wheel",
    "Repairing wheel": "repairing the wheel",
    "Auditing wheel": "audit-command",
    "Testing wheel": "testing the wheel",
    "Copying wheels back to host": "copying the wheel from the container",
}
_STAGE = re.compile(rf"^({'|'.join(_STAGES)})(?: \S+| on \S+)?\.\.\.$", re.MULTILINE)


class RunError(StepError):
    """cibuildwheel failed. `output` is the end of what it wrote."""

    def __init__(self, message: str, output: str) -> None:
        super().__init__(message)
        self.output = output


def explain(error: CommandError, log: str, container: Container | None) -> WheelbenchError:
    """Return the error to report, which is no failure of the package if nothing could start."""
    stages = _STAGE.findall(log)
    stage = stages[-1] if stages else ""
    before, found, after = error.output.rpartition("cibuildwheel: error: ")
    message = " ".join(after.strip().partition("\n\n")[0].split()) if found else str(error)
    if container and stage == _STARTING:
        if "executable doesn't exist in image" in message:
            return UnavailableError(message)
        if "manylinux-interpreters" not in message:
            complaints = re.findall(r"^Error.*", before or after, re.MULTILINE)
            return container.unusable(complaints[-1] if complaints else message)
    if "pure Python wheel" in message:
        return no_native_code("a wheel tagged `any`")
    what = _STAGES.get(stage, "cibuildwheel")
    if status := re.match(r"Command .* failed with code (-?\d+)\.", message):
        return RunError(f"{what} exited with status {status[1]}", error.output)
    return RunError(f"{what} failed: {message}", error.output)
