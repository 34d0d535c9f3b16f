"""Verify the sdist that a package's wheels were built from."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from wheelbench.importing import IMPORT_LOCK
from wheelbench.pipeline.graph import Action, Details, Node
from wheelbench.pipeline.stages.verify import ComparingNode, Verification
from wheelbench.pipeline.stages.wheels import Artifact, WheelNode
from wheelbench.process import Task
from wheelbench.results import Finding
from wheelbench.workspace import Package

if TYPE_CHECKING:
    from wheelbench.wheel.sdist import Sdist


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
        self._package = package
        self.needs += builds

    def prepare(self) -> Action | None:
        """Take the sdist from the output folder, where each build has put it."""
        sdist = next((each.sdist for each in self._builds if each.sdist), None)
        if sdist is None:
            return None
        artifact = Artifact.copy_of(sdist, None, self._scratch)
        verifier = self._verification.verifier
        self.known = Details(wheel=sdist.name)
        self.followers.append(ComparingNode(self, artifact, self._verification))

        def verify(task: Task) -> Details:
            task.call("verifying", lambda: verifier.check_sdist(artifact.path, self._left_out))
            return self._verification.judge(artifact, task)

        return verify

    def _left_out(self, sdist: "Sdist") -> Iterator[Finding]:
        with IMPORT_LOCK:
            from wheelbench.build.left_out import left_out_headers
            from wheelbench.verify.checks.sdist.contents import DUBIOUS, MISSING_FILE

        needed = {name for each in self._builds for name in each.left_out}
        for name in sorted(needed):
            yield MISSING_FILE.at(name, "The build needs it, but the sdist lacks it")
        for name, source in sorted(left_out_headers(self._package, sdist).items()):
            if name not in needed:
                found = f"{source} includes it, but the sdist lacks it"
                yield DUBIOUS.at(name, found, MISSING_FILE.remedy)
