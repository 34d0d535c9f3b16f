"""Set a project up."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wheelbench.api.manifests import update_manifests
from wheelbench.api.project import Project
from wheelbench.errors import StepError, UsageError, WheelbenchError
from wheelbench.manifest.contract import contract_paths
from wheelbench.manifest.drafting import first_draft
from wheelbench.pipeline.contracts import manifests_folder
from wheelbench.pipeline.options import Options
from wheelbench.results import Progress
from wheelbench.results.wording import some
from wheelbench.scaffold.configuration import with_settings
from wheelbench.scaffold.workflow import (
    KINDS,
    Workflows,
    check_source,
    is_local,
    own_source,
    public_source,
)
from wheelbench.storage import write_text
from wheelbench.target import host_target
from wheelbench.workspace import Workspace, load_workspace
from wheelbench.workspace.cibw import Configuration
from wheelbench.workspace.sources import is_project


@dataclass(frozen=True)
class Scaffolded:
    """What became of one file."""

    path: Path
    action: Literal["created", "extended", "kept"]
    note: str = ""


def init_project(
    project: Path | str = ".",
    source: str | None = None,
    *,
    build: bool = True,
    progress: Progress | None = None,
) -> tuple[Scaffolded, ...]:
    """Give a project its configuration, manifests and workflows. Nothing is overwritten.

    `source` is where workflows install wheelbench from; by default, where this copy came from.
    With `build`, new manifests are filled from the wheels of this machine.
    """
    root = Path(project).resolve()
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder. Give the folder of a project.")
    if is_project(root):
        root = load_workspace(root).root
    workflows = Workflows.of(root)
    if not all(workflows.path(kind).exists() for kind in KINDS):
        source = own_source() if source is None else source
        check_source(source)  # A faulty source is refused before anything is written.
    configuration = _configure(root)
    workspace = load_workspace(root)
    written = list(_write_workflows(workflows, workspace, source or ""))
    return configuration, *_start_contracts(workspace, build, progress), *written


def _write_workflows(
    workflows: Workflows, workspace: Workspace, source: str
) -> Iterator[Scaffolded]:
    targets = [Configuration(package).targets for package in workspace.packages.values()]
    environments = some(f"pypi-{name}" for name in workspace.packages)
    notes = {
        "gate": "compares a pull request's speed with its base's",
        "comment": "keeps the gate's table in one comment",
        "history": "replaces the site on Pages, once Pages deploys from Actions",
        "release": f"publishes at a `v*` tag, once PyPI trusts the environment {environments}",
        "wheels": f"installs wheelbench from {public_source(source)}",
    }
    if public_source(source) != source:
        notes["wheels"] += ", without its credentials: set WHEELBENCH_SOURCE from a secret"
    if is_local(source):
        notes["wheels"] += ", which GitHub's runners cannot reach: set WHEELBENCH_SOURCE to a URL"
    for kind in KINDS:
        if (path := workflows.path(kind)).exists():
            yield Scaffolded(path, "kept")
        else:
            write_text(path, workflows.text(kind, source, targets, workspace.settings.manifests))
            yield Scaffolded(path, "created", notes[kind])


def _configure(root: Path) -> Scaffolded:
    file = root / "pyproject.toml"
    text = with_settings(root)
    if text is None:
        return Scaffolded(file, "kept")
    existed = file.exists()
    write_text(file.resolve(), text)
    return Scaffolded(file, "extended" if existed else "created", "[tool.wheelbench]")


def _start_contracts(
    workspace: Workspace, build: bool, progress: Progress | None
) -> Iterator[Scaffolded]:
    folder = manifests_folder(workspace)
    existing = contract_paths(folder, workspace.packages)
    for name in workspace.packages:
        if name in existing:
            yield Scaffolded(existing[name], "kept")
            continue
        write_text(folder / f"{name}.toml", first_draft(name))
        note = "after a build, `wheelbench manifest update` fills it in"
        try:
            note = _fill(workspace, name, progress) if build else note
        except WheelbenchError as error:
            note = f"empty, since {str(error).rstrip('.')}; {note}"
        yield Scaffolded(folder / f"{name}.toml", "created", note)


def _fill(workspace: Workspace, package: str, progress: Progress | None) -> str:
    """Build for this machine, with its Python or else the oldest that the package has."""
    targets = Configuration(workspace.packages[package]).targets
    native = [target for target in targets if target.is_native]
    chosen = [] if host_target() in native else list(map(str, native[:1]))
    options = Options(packages=[package], targets=chosen)
    for outcome in Project(workspace.root, options, progress).build().outcomes:
        if outcome.status != "passed":
            where = f" (see {outcome.log})" if outcome.status == "failed" else ""
            raise StepError(f"the first build {outcome.status}: {outcome.reason}{where}")
    [draft] = update_manifests(workspace.root, options)
    return f"filled from {some(draft.wheels)}"
