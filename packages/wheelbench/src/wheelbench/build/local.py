"""The `local` builder: a fresh sdist, a PEP 517 wheel from it, then repair. No container."""

import functools
from collections.abc import Mapping

from wheelbench.build.fingerprint import build_variables, resolved_requirements
from wheelbench.build.host import HostToolchain, program_identity
from wheelbench.build.repair import repair, repair_tool
from wheelbench.build.request import BuildRequest, Built, Provenance
from wheelbench.build.sdist import SOURCE_DATE_EPOCH, unpack
from wheelbench.build.toolchain import Toolchain
from wheelbench.build.zig.toolchain import ZigToolchain
from wheelbench.process import Task, inherited_variables
from wheelbench.storage import sha256_of
from wheelbench.target.environment import Environment
from wheelbench.target.interpreter import native_python
from wheelbench.workspace.mentions import mentioned_files, project_root


class LocalBuild:
    """One wheel, built on this machine."""

    def __init__(self, task: Task, request: BuildRequest) -> None:
        self._task = task
        self._request = request
        variables = {"SOURCE_DATE_EPOCH": SOURCE_DATE_EPOCH, **inherited_variables()}
        kind = _toolchain_for(request)
        # First, because the environment option may run commands that only the target has.
        kind.check(request)
        self._variables = request.options.environment.apply(task, variables, request.root)
        self._toolchain = kind(task, request, self._variables)
        self._compilers = self._toolchain.identity()
        self._python = native_python(task, request.target.on_host())
        if request.options.before_all:
            task.note("before-all was not run: it is written for a container")

    def inputs(self) -> Mapping[str, object]:
        """Return all that decides the wheel beside its source."""
        return self._inputs

    def provenance(self) -> Provenance:
        """Say what made the wheel."""
        toolchain = self._toolchain
        return Provenance("local", toolchain.name, toolchain.compiler(), tuple(self._requirements))

    def run(self) -> Built:
        """Build and repair the wheel."""
        request, options = self._request, self._request.options
        environment = Environment(self._task, self._python, request.siblings, self._variables)
        environment.install([*self._requirements, *map(str, request.package.build_requires)])
        sdist = request.sdist.get(lambda: environment)
        source = unpack(sdist, self._task.scratch / "source")
        project = source if request.package.folder == request.root else request.root
        places = {"project": project, "package": source}
        environment.variables.update(self._toolchain.activate(environment))
        if options.before_build:
            # The command may use scripts that the sdist leaves out, and pip.
            request.package.copy_files(source)
            environment.install(["pip"])
            environment.run_command("before-build", options.before_build, places, project)
        wheel = self._toolchain.build(environment, source, options.settings_at(places))
        request.check_unrepaired(wheel)
        if wheel.name.endswith("-none-any.whl"):
            return Built(wheel, sdist)
        command, variables = options.repair_command, environment.variables
        toolchain = self._toolchain.name
        wheel = repair(self._task, wheel, request.target, command, places, variables, toolchain)
        return Built(wheel, sdist)

    @functools.cached_property
    def _requirements(self) -> list[str]:
        return resolved_requirements(self._task, self._request, self._python, self._variables)

    @functools.cached_property
    def _inputs(self) -> dict[str, object]:
        request = self._request
        root = project_root(request.root, request.package)
        scripts = mentioned_files(root, request.package, request.options.text)
        return {
            "builder": "local",
            "scripts": {name: sha256_of(root / name) for name in scripts},
            "toolchain": self._toolchain.name,
            "python": program_identity(self._python),
            "compilers": self._compilers,
            "repair": None if request.package.pure else repair_tool(request.target),
            "requirements": self._requirements,
            "variables": build_variables(request, self._variables),
        }


def _toolchain_for(request: BuildRequest) -> type[Toolchain]:
    usual = "host" if request.target.is_native else "zig"
    chosen = "host" if request.package.pure else request.toolchain or usual
    return ZigToolchain if chosen == "zig" else HostToolchain
