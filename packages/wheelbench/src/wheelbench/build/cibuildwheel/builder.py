"""The `cibuildwheel` builder: a fresh sdist, then the real tool, with its repair."""

import re
import sys
from pathlib import Path
from typing import ClassVar

from wheelbench.build.binaries import BinaryEditor
from wheelbench.build.cibuildwheel.invocation import Invocation
from wheelbench.build.cibuildwheel.machine import check_machine
from wheelbench.build.cibuildwheel.sdist import sdist_within
from wheelbench.build.git_copy import build_variables
from wheelbench.build.host import check_compiler, compiler_name
from wheelbench.build.linking import settle_search_paths, with_exclusions
from wheelbench.build.native import require_native_code
from wheelbench.build.observation import Observed
from wheelbench.build.request import BuildCase, BuildRequest, Built, Provenance
from wheelbench.build.requirements import user_pins, with_pins
from wheelbench.build.sdist import make_sdist, unpack
from wheelbench.errors import StepError
from wheelbench.manifest.origin import PLAIN_IMAGE
from wheelbench.process import CommandError, Task

_COMPILER_FILE = "compiler.txt"
_POLICY_FILE = "policy.txt"
# How `build` lists what it put in its isolated environment.
_INSTALLED = re.compile(r"Installed build dependency versions:\S*\r?\n((?:  - .*\n)+)")


class CibuildwheelBuild:
    """One wheel, built in a container on Linux, and on this machine elsewhere."""

    name: ClassVar[str] = "cibuildwheel"

    def __init__(self, task: Task, request: BuildRequest) -> None:
        self._task = task
        self._request = request
        self._tool = Invocation(
            task, request.package, request.target, request.options, request.root
        )
        variables = build_variables()
        assigned = request.options.environment.apply(task, variables, None)
        self._pins = user_pins(request, assigned, strict=False)
        # On this machine cibuildwheel gets the pins through `environment`, after its own set-up.
        self._tool.variables = variables if self._tool.container else with_pins(task, variables, "")

    @staticmethod
    def check(task: Task, case: BuildCase) -> str:
        """Name the container engine or the compiler, or raise if it is missing."""
        check_machine(task, case.target, case.options)
        container = case.options.tool.container
        return container.engine if container else check_compiler(task, case)

    def fingerprint(self) -> None:
        """What a build reads within cibuildwheel, or downloads there, cannot be seen."""

    def _provenance(self, wheel: Path) -> Provenance:
        log = self._task.output()
        listings = _INSTALLED.findall(log)
        installed = re.findall(r"\S+==\S+", listings[-1]) if listings else []
        requirements = tuple(installed or map(str, self._request.package.build_requires))
        if not self._tool.container:
            compiler = compiler_name(self._tool.variables, wheel)
            return Provenance("cibuildwheel", "host", compiler, requirements)
        version = (self._tool.saved / _COMPILER_FILE).read_text(encoding="utf-8", errors="replace")
        image = "image" if (self._tool.saved / _POLICY_FILE).read_bytes() else PLAIN_IMAGE
        return Provenance("cibuildwheel", image, version.partition("\n")[0].strip(), requirements)

    def run(self) -> Built:
        """Build and repair the wheel."""
        request, tool = self._request, self._tool
        if tool.container:
            tool.container.fetch_image()  # so that a missing image shows before the sdist is made
        sdist, for_sdist = request.sdist.get(self._task, self._make_sdist)
        observed = self._stage(sdist)
        observed.include(for_sdist)
        tool.bring_siblings(request.siblings)
        tool.bring_pins(self._pins)
        options = {
            "before-build": tool.hook(request.options.before_build),
            "repair-wheel-command": self._repair_command(),
            # The default, abi3audit, repeats a check of the verify step.
            "audit-command": request.options.tool.audit_command,
            # Tests are a step of their own, so that a failing one loses no wheel.
            "test-command": "",
        }
        try:
            tool.run(tool.stage.package_path, options, saves=True)
        except StepError:
            self._check_unrepaired()
            raise
        if not self._check_unrepaired():
            raise StepError("the wheel was not saved before its repair, so it cannot be checked")
        wheel = next(tool.folder.glob("wheels/*.whl"))
        if request.shipped:
            editor, platform = BinaryEditor(self._task, tool.variables), request.target.facts
            wheel = settle_search_paths(editor, wheel, platform, request.shipped, clean=False)
        return Built(wheel, sdist, observed, self._provenance(wheel))

    def _make_sdist(self) -> tuple[Path, Observed]:
        """Try this machine first, where no hook can leave its files in the sdist."""
        task, request, options = self._task, self._request, self._request.options
        siblings = request.host_siblings or request.siblings
        variables = with_pins(task, self._tool.variables, self._pins)
        try:
            observer = request.observed_environment(task, Path(sys.executable), siblings, variables)
            return make_sdist(request.package, request.root, observer)
        except CommandError:
            hooks = options.before_all, options.before_build, options.tool.environment
            if not (self._tool.container or any(hooks)):
                raise
        task.note("the sdist could not be made on this machine, so cibuildwheel makes it")
        return sdist_within(task, request, self._tool.variables, self._pins)

    def _stage(self, sdist: Path) -> Observed:
        """Lay the project out, and return what it has beside the sdist."""
        observed = Observed()
        stage, options = self._tool.stage, self._request.options
        source = stage.folder / stage.package_path
        source.parent.mkdir(parents=True, exist_ok=True)
        unpack(sdist, self._tool.folder / "sdist").rename(source)
        # A command may use any file, also one that the sdist leaves out.
        commands = [options.before_all, options.before_build, options.repair_command]
        if any(commands) or options.tool.audit_command or "$(" in options.tool.environment:
            names = stage.sources()
        else:
            # Beside NAME.txt, cibuildwheel looks for one such as NAME-python312.txt.
            pins = options.tool.dependency_versions.replace(".txt", "*.txt")
            names = stage.named_in(" ".join([options.text, pins, *options.tool.frontend_args]))
        stage.add(names)
        observed.add_files(self._request.package, stage.root, names)
        return observed

    def _repair_command(self) -> str:
        """Return the project's repair command, behind one that saves the wheel."""
        tool = self._tool
        copy = tool.copy_program
        steps = [f"{copy} {{wheel}} {{saved}}"]
        if tool.container:
            steps.append(f"(${{CXX:-c++}} --version > {{saved}}/{_COMPILER_FILE} || true)")
            # The standard images, and those made from them, name their policy in this variable.
            steps.append(f'printf %s "$AUDITWHEEL_PLAT" > {{saved}}/{_POLICY_FILE}')
        saved = tool.kit_inside / tool.saved.name
        saving = tool.command(" && ".join(steps), "wheel", saved=saved)
        repair = with_exclusions(self._request.options.tool.repair_command, self._request.shipped)
        if not repair.strip():
            self._task.note("not repaired: repair-wheel-command is empty")
            repair = f"{copy} {{wheel}} {{dest_dir}}"
        return f"{saving} && {tool.hook(repair, 'wheel', 'dest_dir')}"

    def _check_unrepaired(self) -> bool:
        """Check the saved wheel, and return whether there is one."""
        wheel = next(self._tool.saved.glob("*.whl"), None)
        if wheel:
            self._request.check_unrepaired(wheel)
            require_native_code(wheel)
        return wheel is not None
