"""Make the sdist within cibuildwheel, for a backend that needs what `before-all` sets up.

meson configures the whole project for its sdist, and so looks for every library.
"""

from collections.abc import Mapping
from pathlib import Path

from wheelbench.build.cibuildwheel.invocation import Invocation
from wheelbench.build.cibuildwheel.stand_in import STAND_IN, run_stand_in
from wheelbench.build.git_copy import commit_all, own_all_objects
from wheelbench.build.observation import Observed
from wheelbench.build.request import BuildRequest
from wheelbench.build.work_copy import PACKS_ONLY_COMMITS, WorkCopy
from wheelbench.errors import StepError
from wheelbench.process import Task
from wheelbench.storage import payload


def sdist_within(
    task: Task, request: BuildRequest, variables: Mapping[str, str], pins: str
) -> tuple[Path, Observed]:
    """Return the sdist, and every source file as what it was made from."""
    package, options = request.package, request.options
    tool = Invocation(task, package, request.target, options, request.root)
    tool.variables, stage = dict(variables), tool.stage
    WorkCopy(task, request.root, package).place_of(stage.root).rename(stage.folder)
    if package.backend in PACKS_ONLY_COMMITS and not (stage.folder / ".git").exists():
        commit_all(task, stage.folder, is_new=True)
    for repository in list(stage.folder.rglob(".git/")):
        own_all_objects(task, repository.parent)
    tool.bring_siblings(request.siblings)
    tool.bring_pins(pins)
    words = ["python {script} {stand_in} {saved} {source}"]
    words += ["--no-isolation"] * any(
        "isolation" in word or word == "-n" for word in options.tool.frontend_args
    )
    words += ["--installer=uv"] * ("uv" in options.tool.frontend and len(words) == 1)
    making = tool.hook(
        " ".join(words),
        script=tool.bring(payload("build/cibuildwheel", "make_sdist.py")),
        # These are absolute, since before-build may change the folder.
        stand_in=tool.project_inside / STAND_IN,
        source=tool.project_inside / stage.package_path,
        saved=tool.kit_inside / tool.saved.name,
    )
    own = tool.hook(options.before_build).strip()
    # The line end closes a comment.
    own = own if request.target.facts.os.uses_cmd or not own else f"({own}\n)"
    before = " && ".join(filter(None, [own, making]))
    steps = {"before-build": before, "repair-wheel-command": "", "test-command": ""}
    run_stand_in(tool, options.tool, steps, saves=True)
    sdist = next(tool.saved.glob("*.tar.gz"), None)
    if sdist is None:
        raise StepError("before-build ended before the sdist was made")
    observed = Observed()
    observed.add_files(package, stage.root, stage.sources())
    return sdist, observed
