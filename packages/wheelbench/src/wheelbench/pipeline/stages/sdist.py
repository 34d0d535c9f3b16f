"""Verify the sdist that a package's wheels were built from."""

from collections.abc import Sequence
from pathlib import Path

from wheelbench.importing import IMPORT_LOCK
from wheelbench.pipeline.graph import Action, Details, Node
from wheelbench.pipeline.stages.verify import ComparingNode, Verification
from wheelbench.pipeline.stages.wheels import Artifact, WheelNode
from wheelbench.process import Task
from wheelbench.workspace import Package


class SdistNode(Node):
    """Follows a package's builds. It has no outcome if none of them came as far as an sdist."""

    def __init__(
        self,
        package: Package,
        builds: Sequence[WheelNode],
        verification: Verification,
        scratch: Path,
    ) -> None:
        super().__init__("verify", package.name, "sdist", limit=package.settings.timeout)
        self._builds, self._verification, self._scratch = builds, verification, scratch
        self.needs += builds

    def prepare(self) -> Action | None:
        """Take the sdist from the output folder, where each build has put it."""
        sdist = next((each.sdist for each in self._builds if each.sdist), None)
        if sdist is None:
            return None
        artifact, verifier = (
            Artifact.copy_of(sdist, None, self._scratch),
            self._verification.verifier,
        )
        self.known = Details(wheel=sdist.name)
        self.followers.append(ComparingNode(self, artifact, self._verification))

        def verify(task: Task) -> Details:
            with IMPORT_LOCK:
                from wheelbench.verify.checks.sdist.contents import MISSING_FILE

            task.call("verifying", lambda: verifier.check_sdist(artifact.path))
            for name in sorted({name for each in self._builds for name in each.left_out}):
                found = "The build needs it, and the source has it, but the sdist lacks it"
                verifier.add(artifact.path, [MISSING_FILE.at(name, found)])
            return self._verification.judge(artifact, task)

        return verify
