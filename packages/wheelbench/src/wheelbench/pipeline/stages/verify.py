"""Verify each wheel as soon as it is built, and at the end compare the run's wheels."""

import functools
from collections.abc import Callable
from pathlib import Path

from wheelbench.errors import StepError, UnavailableError
from wheelbench.importing import IMPORT_LOCK
from wheelbench.pipeline.graph import Action, Details, Node
from wheelbench.pipeline.stages.wheels import Artifact
from wheelbench.process import Task
from wheelbench.results.wording import counted
from wheelbench.workspace import Workspace


class Verification:
    """What the verify steps of one run share. A faulty contract shows here, before any build."""

    def __init__(self, workspace: Workspace, strict: bool) -> None:
        from wheelbench.pipeline.contracts import contract_inspection
        from wheelbench.verify import Verifier

        inspect = contract_inspection(workspace)
        self.verifier = Verifier(workspace.waivers, strict, inspect, together=True)
        self.nodes: dict[Artifact, Node] = {}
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
        self,
        build: Node,
        artifact: Callable[[], Artifact | None],
        workspace: Workspace,
        verification: Verification | None,
    ) -> None:
        super().__init__("verify", build.package, build.target, build.limit)
        self.artifact, self._waivers, self._verification = artifact, workspace.waivers, verification
        self._before_repair: Details | None = None
        self._build = build
        self.needs.append(build)
        if verification:
            self.followers.append(_ComparingNode(self, verification))

    def check_unrepaired(self, wheel: Path) -> None:
        """Raise if a backend wrote a faulty RECORD or archive, which a repair would hide."""
        with IMPORT_LOCK:
            from wheelbench.verify import check_contents, waive

        findings = waive(check_contents(wheel), self._waivers)
        if errors := sum(finding.severity == "error" for finding in findings):
            reason = f"{counted(errors, 'error')} before repair"
            self._before_repair = self._build.known | Details(
                status="failed", wheel=wheel.name, reason=reason, findings=findings
            )
            raise StepError(f"the backend wrote a faulty wheel: {reason}")

    def prepare(self) -> Action | Details | None:
        """Verify a wheel once, however many targets it serves."""
        verification, artifact = self._verification, self.artifact()
        if self._before_repair or verification is None:
            return self._before_repair
        if artifact is None:
            raise UnavailableError("no wheel was built")
        if verification.nodes.setdefault(artifact, self) is not self:
            return None
        self.known |= artifact.details
        verification.rejected.add(artifact)

        def verify(task: Task) -> Details:
            task.call("verifying", lambda: verification.verifier.check([artifact.checked_path()]))
            return verification.judge(artifact, task)

        return verify


class _ComparingNode(Node):
    """Revises a verification with what shows only among all wheels, such as an unused waiver."""

    alone = True

    def __init__(self, first: VerifyNode, verification: Verification) -> None:
        super().__init__("verify", first.package, first.target, first.limit)
        self.revises = self._first = first
        self._verification = verification
        self.needs.append(first)

    def prepare(self) -> Action | None:
        artifact, verification = self._first.artifact(), self._verification
        if not artifact or verification.nodes.get(artifact) is not self._first:
            return None
        if artifact.path not in verification.revised:
            return None
        self.known |= artifact.details
        verification.rejected.add(artifact)
        return functools.partial(verification.judge, artifact)
