"""Set a project up."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wheelbench.errors import UsageError
from wheelbench.manifest.contract import contract_paths
from wheelbench.manifest.drafting import first_draft
from wheelbench.pipeline.contracts import manifests_folder
from wheelbench.scaffold.configuration import with_settings
from wheelbench.scaffold.workflow import is_local, own_source, public_source, workflow_text
from wheelbench.storage import write_text
from wheelbench.workspace import Workspace, load_workspace
from wheelbench.workspace.cibw import Configuration
from wheelbench.workspace.sources import is_project


@dataclass(frozen=True)
class Scaffolded:
    """What became of one file."""

    path: Path
    action: Literal["created", "extended", "kept"]
    note: str = ""


def init_project(project: Path | str = ".", source: str | None = None) -> tuple[Scaffolded, ...]:
    """Give a project its configuration, manifests and workflow. Nothing is overwritten.

    `source` is where the workflow installs wheelbench from; by default, where this copy came from.
    """
    root = Path(project).resolve()
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder. Give the folder of a project.")
    if is_project(root):
        root = load_workspace(root).root
    workflow = root / ".github" / "workflows" / "wheelbench.yml"
    if not workflow.exists():
        source = own_source() if source is None else source
        workflow_text(source)  # A faulty source is refused before anything is written.
    files = [_configure(root)]
    workspace = load_workspace(root)
    files += _start_contracts(workspace)
    if source is None or workflow.exists():
        return (*files, Scaffolded(workflow, "kept"))
    oldest = (
        min((target.minor for target in Configuration(package).targets), default=0)
        for package in workspace.packages.values()
    )
    write_text(workflow, workflow_text(source, max(oldest)))
    note = f"installs wheelbench from {public_source(source)}"
    if public_source(source) != source:
        note += ", without its credentials: if it needs them, set WHEELBENCH_SOURCE from a secret"
    if is_local(source):
        note += ", which GitHub's runners cannot reach: set WHEELBENCH_SOURCE in it to a URL"
    return (*files, Scaffolded(workflow, "created", note))


def _configure(root: Path) -> Scaffolded:
    file = root / "pyproject.toml"
    text = with_settings(root)
    if text is None:
        return Scaffolded(file, "kept")
    existed = file.exists()
    write_text(file.resolve(), text)
    return Scaffolded(file, "extended" if existed else "created", "[tool.wheelbench]")


def _start_contracts(workspace: Workspace) -> Iterator[Scaffolded]:
    folder = manifests_folder(workspace)
    existing = contract_paths(folder, workspace.packages)
    for name in workspace.packages:
        if name in existing:
            yield Scaffolded(existing[name], "kept")
        else:
            write_text(folder / f"{name}.toml", first_draft(name))
            note = "after a build, `wheelbench manifest update` fills it in"
            yield Scaffolded(folder / f"{name}.toml", "created", note)
