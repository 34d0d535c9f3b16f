"""Build, verify, test and benchmark Python wheels. Only the names listed here are public."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wheelbench.api.differences import diff_wheels as diff_wheels
    from wheelbench.api.doctor import Diagnosis as Diagnosis
    from wheelbench.api.doctor import doctor as doctor
    from wheelbench.api.manifests import record_release as record_release
    from wheelbench.api.manifests import update_manifests as update_manifests
    from wheelbench.api.project import Project as Project
    from wheelbench.api.reports import merge_reports as merge_reports
    from wheelbench.api.scaffolding import Scaffolded as Scaffolded
    from wheelbench.api.scaffolding import init_project as init_project
    from wheelbench.api.wheels import verify_installed as verify_installed
    from wheelbench.api.wheels import verify_wheels as verify_wheels
    from wheelbench.errors import MissingToolError as MissingToolError
    from wheelbench.errors import UsageError as UsageError
    from wheelbench.errors import WheelbenchError as WheelbenchError
    from wheelbench.manifest.difference import Difference as Difference
    from wheelbench.manifest.drafting import Draft as Draft
    from wheelbench.pipeline.options import Options as Options
    from wheelbench.results import Cause as Cause
    from wheelbench.results import Commit as Commit
    from wheelbench.results import Comparison as Comparison
    from wheelbench.results import Finding as Finding
    from wheelbench.results import Hardware as Hardware
    from wheelbench.results import Measurement as Measurement
    from wheelbench.results import Outcome as Outcome
    from wheelbench.results import Progress as Progress
    from wheelbench.results import Result as Result
    from wheelbench.target import Target as Target
    from wheelbench.testing.shell import Shell as Shell
    from wheelbench.workspace.plan import Job as Job

# Names load on first use, so that `wheelbench --help` imports next to nothing.
_EXPORTS = {
    "api.differences": "diff_wheels",
    "api.doctor": "Diagnosis doctor",
    "api.manifests": "record_release update_manifests",
    "api.project": "Project",
    "api.reports": "merge_reports",
    "api.scaffolding": "Scaffolded init_project",
    "api.wheels": "verify_installed verify_wheels",
    "errors": "MissingToolError UsageError WheelbenchError",
    "manifest.difference": "Difference",
    "manifest.drafting": "Draft",
    "pipeline.options": "Options",
    "results": "Cause Commit Comparison Finding Hardware Measurement Outcome Progress Result",
    "target": "Target",
    "testing.shell": "Shell",
    "workspace.plan": "Job",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'wheelbench' has no attribute '{name}'")
        return getattr(importlib.import_module(f"wheelbench.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
