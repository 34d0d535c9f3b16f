"""One run of cibuildwheel, for one package on one target."""

import contextlib
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from wheelbench.build.cibuildwheel.container import Container
from wheelbench.build.cibuildwheel.failure import RunError, explain
from wheelbench.build.cibuildwheel.machine import runner_of
from wheelbench.build.cibuildwheel.stage import Stage
from wheelbench.process import CommandError, Task, fill, hook_places, inherited_variables
from wheelbench.storage import cache_folder, copy_into, usable_folder
from wheelbench.target import Target
from wheelbench.target.environment import Siblings
from wheelbench.workspace import Package
from wheelbench.workspace.cibw import Assignments, BuildOptions, readable_content

_CONTAINER_PROJECT = Path("/project")
_CONTAINER_KIT = Path("/wheelbench")
# cibuildwheel copies nothing but the project, so the kit travels in it under this name.
_KIT_IN_TRANSIT = ".wheelbench-kit"


class Invocation:
    """The project's own options, and what the harness puts over them.

    The kit is a folder of files that the harness brings. It is `kit` on this machine, and
    `kit_inside` for the commands that cibuildwheel runs. Those may leave files in its `saved`.
    """

    def __init__(
        self, task: Task, package: Package, target: Target, options: BuildOptions, root: Path
    ) -> None:
        self.runner = runner_of(target)
        contained = options.tool.container
        self.container = Container(task, contained) if contained else None
        self._task = task
        self._package = package
        self._target = target
        self._options = options
        self.folder = Path(tempfile.mkdtemp(prefix="cibw-", dir=task.scratch))
        self.stage = Stage(root, package, self.folder / "project")
        self.kit = self.kit_inside = self.folder / "kit"
        self.project_inside = self.stage.folder
        if self.container:
            self.kit_inside, self.project_inside = _CONTAINER_KIT, _CONTAINER_PROJECT
        self.saved = self.kit / "saved"
        self.saved.mkdir(parents=True)
        self.variables = inherited_variables()
        self.copy_program = target.facts.os.copy_command
        self._constraints = ""

    def command(self, text: str, *deferred: str, **paths: Path | str) -> str:
        """Fill in and quote placeholders. cibuildwheel, which quotes none, fills those deferred."""
        places: dict[str, Path | str] = {name: f"{{{name}}}" for name in deferred}
        places["project"] = self.project_inside
        places["package"] = self.project_inside / self.stage.package_path
        # Both passes take the mark off `#{name}`.
        escaped = re.sub(rf"#(?=\{{({'|'.join(places)})\}})", "##", text)
        return fill(escaped, {**places, **paths})

    def hook(self, text: str, *deferred: str, **paths: Path | str) -> str:
        """Like `command`, for one that starts in the project's folder, as all but the tests do."""
        project, system = self.project_inside, self._target.facts.os
        places = hook_places(project, project / self.stage.package_path, system)
        return self.command(text, *deferred, **places, **paths)

    def bring(self, file: Path) -> Path:
        """Put a file in the kit, and return its path for cibuildwheel's commands."""
        return self.kit_inside / copy_into(file, self.kit).name

    def bring_siblings(self, siblings: Siblings) -> None:
        """Tie each other package of the workspace to its wheel, or else rule it out."""
        # cibuildwheel installs the package itself by a path, which no constraint may contradict.
        names = siblings.names - {self._package.name}
        wheels = {name: self.bring(path) for name, path in siblings.wheels.items() if name in names}
        if names:
            file = Siblings(names, wheels, siblings.sources).write_constraints(self.kit)
            self._constraints += f" {(self.kit_inside / file.name).as_uri()}"

    def bring_pins(self, pins: str) -> None:
        """Hold the installers to the text of a constraints file."""
        if pins:
            (self.kit / "pins.txt").write_text(pins, encoding="utf-8")
            self._constraints += f" {(self.kit_inside / 'pins.txt').as_uri()}"

    def with_constraints(self, text: str, assigned: Assignments, *, inherits: bool) -> str:
        """Extend an environment option so that it binds installers to the siblings and pins.

        One that `inherits` from `environment` needs that only for the variables that it sets anew.
        """
        tool = self._options.tool
        names = ["PIP_CONSTRAINT", "UV_CONSTRAINT", "UV_BUILD_CONSTRAINT"]
        # `pip wheel` reads only this one for its build, and refuses it when there is no isolation.
        if tool.frontend == "pip" and "--no-build-isolation" not in tool.frontend_args:
            names.append("PIP_BUILD_CONSTRAINT")
        words = [text.strip()]
        for name in names if self._constraints else []:
            if assigned.sets(name) or (not self.container and name in self.variables):
                words.append(f'{name}="${name}{self._constraints}"')
            elif not inherits:
                words.append(f'{name}="{self._constraints.strip()}"')
        return " ".join(words).strip()

    def run(self, package_path: Path, options: Mapping[str, str], *, saves: bool = False) -> None:
        """Run cibuildwheel on a folder of the stage.

        If the run `saves` files, they are in `saved` afterwards, also when it fails.
        """
        tool = self._options.tool
        environment = self._options.environment
        assignments = self.with_constraints(tool.environment, environment, inherits=False)
        command = [sys.executable, "-P", "-m", "cibuildwheel", "--only", str(self._target)]
        command += ["--output-dir", str(self.folder / "wheels"), *self._configuration()]
        command.append(str(self.stage.folder / package_path))
        before_all = self.hook(self._options.before_all)
        options = {**options, "before-all": before_all, "environment": assignments}
        if self.container:
            options |= {"container-engine": self.container.option, **_unpacking_kit(options)}
        variables = self._variables(options)
        with self._in_container(self.container, saves) if self.container else self._on_host():
            try:
                self._task.run("cibuildwheel", command, cwd=self.stage.folder, variables=variables)
            except CommandError as error:
                log = self._task.output()
                raise explain(error, log, self.container) from error

    def _configuration(self) -> list[str]:
        """Name the file that the plan came from, which an sdist may leave out or rewrite."""
        file = self._options.tool.file
        if not file.exists():
            return []
        copy = self.folder / file.name
        copy.write_bytes(readable_content(file))
        return ["--config-file", str(copy)]

    def _variables(self, options: Mapping[str, str]) -> dict[str, str]:
        variables = {**self.variables, "CIBW_LOG_FOLD_MODE": "disabled"}
        # Otherwise cibuildwheel takes the unrepaired wheel away with the container.
        variables["CIBW_DEBUG_KEEP_CONTAINER"] = "1"
        # Each run of cibuildwheel would write over the job's summary.
        variables.pop("GITHUB_STEP_SUMMARY", None)
        return variables | self._options.tool.overriding(self._target.system, options)

    @contextlib.contextmanager
    def _in_container(self, container: Container, saves: bool) -> Iterator[None]:
        container.fetch_image()
        self.kit.rename(self.stage.folder / _KIT_IN_TRANSIT)
        self.saved.mkdir(parents=True)
        try:
            yield
        except RunError:
            if saves:
                container.salvage(_CONTAINER_KIT / self.saved.name, self.saved)
            raise
        else:
            if saves:
                container.copy_out(_CONTAINER_KIT / self.saved.name, self.saved)
        finally:
            container.remove()

    def _on_host(self) -> contextlib.AbstractContextManager[None]:
        """Take a lock for a before-all, which changes this machine and expects to run alone."""
        if not self._options.before_all:
            return contextlib.nullcontext()
        return self._task.holding(usable_folder(cache_folder()) / "before-all.lock")


def _unpacking_kit(options: Mapping[str, str]) -> dict[str, str]:
    """Have the first command move the kit out of the project, before a backend can pack it."""
    # A before-all of ours would make cibuildwheel evaluate `environment` under Python 3.9 too.
    first = "before-all" if options["before-all"] else "before-build"
    unpack = f"mv {_CONTAINER_PROJECT / _KIT_IN_TRANSIT} {_CONTAINER_KIT} || exit"
    return {first: f"{unpack}\n{options[first]}".strip()}
