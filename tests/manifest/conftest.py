import json

import pytest

import samples
from forge import Draft
from wheelbench.api.wheels import verify_wheels
from wheelbench.workspace import load_workspace
from wheelbench.workspace.output import prepare_output
from wheelbench.workspace.records import write_record


class Project:
    """A project named demo, whose wheels are forged and never built."""

    def __init__(self, folder):
        self.folder = samples.package(folder, native=True)
        self.wheels = folder / ".wheelbench" / "wheels"
        prepare_output(self.wheels.parent)
        self.contract = folder / "manifests" / "demo.toml"

    def write_contract(self, text):
        samples.write(self.folder, {"manifests/demo.toml": text})

    def add_wheel(self, tag="py3-none-any", files=None, *, version="1.0", built_by=None):
        draft = Draft(version=version, tag=tag, files=files)
        if built_by:
            names = "wheelbench:builder", "wheelbench:toolchain"
            properties = [{"name": n, "value": v} for n, v in zip(names, built_by, strict=True)]
            sbom = {"bomFormat": "CycloneDX", "specVersion": "1.6", "version": 1}
            sbom["metadata"] = {"properties": properties}
            draft.files[f"{draft.dist_info}/sboms/wheelbench.cdx.json"] = json.dumps(sbom)
        wheel = draft.write(self.wheels)
        workspace = load_workspace(self.folder)
        write_record(
            self.wheels.parent, wheel, workspace.root, workspace.named("demo"), tag, [], []
        )
        return wheel

    def findings(self, wheel=None):
        outcomes = verify_wheels(wheel or self.wheels, project=self.folder).outcomes
        found = [each for outcome in outcomes for each in outcome.findings]
        return [each for each in found if each.code.startswith("manifest-")]

    def breaches(self, wheel=None):
        return [(each.code.removeprefix("manifest-"), each.path) for each in self.findings(wheel)]


@pytest.fixture
def project(tmp_path, own_cache):
    return Project(tmp_path / "prö ject")
