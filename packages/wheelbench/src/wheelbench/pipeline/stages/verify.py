"""Verify each wheel as soon as it is built, and at the end compare the run's wheels."""

import functools
from collections.abc import Sequence
from pathlib import Path

from wheelbench.errors import StepError, UnavailableError
from wheelbench.importing import IMPORT_LOCK
from wheelbench.pipeline.graph import Action, Details, Node
from wheelbench.pipeline.stages.wheels import Artifact, WheelNode
from wheelbench.process import Task
from wheelbench.results import Waiver
from wheelbench.results.wording import counted
from wheelbench.workspace import Workspace


class Verification:
    """What the verify steps of one run share. A faulty contract shows here, before any build."""

    def __init__(self, workspace: Workspace, strict: bool) -> None:
        from wheelbench.pipeline.contracts import contract_inspection
        from wheelbench.verify import Verifier

        inspect = contract_inspection(workspace)
        self.verifier = Verifier(workspace.waivers, strict, inspect, together=True)
        self.started: set[Artifact] = set()
        self.rejected: set[Artifact] = set()
        self._judged: set[Path] = set()

    @functools.cached_property
    def revised(self) -> set[Path]:
        """The wheels that gain findings when all are compared."""
        return self.verifier.finish(sorted(self._judged, key=lambda path: path.name))

    def judge(self, artifact: Artifact, task: Task) -> Details:
        """Return the wheel's findings so far, and keep it from later steps if they fail it."""
        verdict = self.verifier.outcome(artifact.path)
        self._judged.add(artifact.path)
        for each in verdict.findings:
            task.write(f"{each.severity} [{each.code}] {each.path}: {each.message}")
        if verdict.status != "failed":
            self.rejected.discard(artifact)
        return Details(status=verdict.status, reason=verdict.reason, findings=verdict.findings)


class VerifyNode(Node):
    """Follows a build. With no `verification`, it reports only faults from before the repair."""

    def __init__(
        self, build: WheelNode, waivers: Sequence[Waiver], verification: Verification | None
    ) -> None:
        super().__init__("verify", build.package, build.target, limit=build.limit)
        self._build, self._waivers, self._verification = build, waivers, verification
        self._before_repair: Details | None = None
        self.needs.append(build)

    def check_unrepaired(self, wheel: Path) -> None:
        """Raise if a backend wrote a faulty RECORD or archive, which a repair would hide."""
        with IMPORT_LOCK:
            from wheelbench.verify import check_contents

        findings = check_contents(wheel, self._waivers)
        if errors := sum(finding.severity == "error" for finding in findings):
            reason = f"{counted(errors, 'error')} before repair"
            self._before_repair = self._build.known | Details(
                status="failed", wheel=wheel.name, reason=reason, findings=findings
            )
            raise StepError(f"the backend wrote a faulty wheel: {reason}")

    def prepare(self) -> Action | Details | None:
        """Verify a wheel once, however many targets it serves."""
        verification, artifact = self._verification, self._build.artifact
        if self._before_repair or verification is None:
            return self._before_repair
        if artifact is None:
            raise UnavailableError("no wheel was built")
        if artifact in verification.started:
            return None
        verification.started.add(artifact)
        self.followers.append(ComparingNode(self, artifact, verification))
        self.known |= artifact.details
        verification.rejected.add(artifact)

        def verify(task: Task) -> Details:
            check = verification.verifier.check
            siblings = self._build.dependencies
            task.call("verifying", lambda: check([artifact.checked_path()], siblings=siblings))
            return verification.judge(artifact, task)

        return verify


class ComparingNode(Node):
    """Revises a verification with what shows only among all wheels, such as an unused waiver."""

    alone = True

    def __init__(self, first: Node, artifact: Artifact, verification: Verification) -> None:
        super().__init__("verify", first.package, first.target, limit=first.limit)
        self.revises, self.known = first, first.known
        self._artifact, self._verification = artifact, verification

    def prepare(self) -> Action | None:
        """Judge the file again, if the comparison gave it a finding."""
        if self._artifact.path not in self._verification.revised:
            return None
        self._verification.rejected.add(self._artifact)
        return functools.partial(self._verification.judge, self._artifact)
