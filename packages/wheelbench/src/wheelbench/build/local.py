"""The `local` builder: a fresh sdist, a PEP 517 wheel from it, then repair. No container."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import ClassVar

from wheelbench.build.binaries import BinaryEditor
from wheelbench.build.fingerprint import Fingerprint
from wheelbench.build.git_copy import build_variables, commit_all, lending_git
from wheelbench.build.host import HostToolchain, program_identity
from wheelbench.build.linking import settle_search_paths, shipped_libraries
from wheelbench.build.native import require_native_code
from wheelbench.build.observation import Observer
from wheelbench.build.repair import repair, repair_tool
from wheelbench.build.request import BuildCase, BuildRequest, Built, Provenance
from wheelbench.build.requirements import installed_versions, resolve, user_pins, with_pins
from wheelbench.build.sdist import make_sdist, unpack
from wheelbench.build.symbols import split_symbols
from wheelbench.build.work_copy import WorkCopy
from wheelbench.build.zig.toolchain import ZigToolchain
from wheelbench.platforms import HOST_OS
from wheelbench.platforms.description import image_variables
from wheelbench.process import CommandError, Task, hook_places
from wheelbench.target.environment import Environment
from wheelbench.target.interpreter import native_python, require_native_python
from wheelbench.workspace.mentions import mentioned_files, project_root


class LocalBuild:
    """One wheel, built on this machine."""

    name: ClassVar[str] = "local"

    def __init__(self, task: Task, request: BuildRequest) -> None:
        self._task = task
        self._request = request
        self._variables = _assigned_variables(task, request)
        self._pins = user_pins(request, self._variables)
        self._pinned = with_pins(task, self._variables, self._pins)
        self._toolchain = _toolchain_for(request)(task, request, self._variables)
        self._python = native_python(task, request.target.on_host())
        if request.options.before_all:
            task.note("before-all was not run: it is written for a container")

    @staticmethod
    def check(task: Task, case: BuildCase) -> str:
        """Name the compilers, or raise if they or a Python to run the backend are missing."""
        how = "pure" if case.package.pure else _toolchain_for(case).check(task, case)
        require_native_python(task, case.target)
        return how

    def fingerprint(self) -> Fingerprint:
        """Return the build's inputs as they are now."""
        request = self._request
        tools = {
            "toolchain": self._toolchain.name,
            "python": program_identity(self._python),
            "compilers": self._toolchain.identity(),
            "repair": None if request.package.pure else repair_tool(request.target),
            "pins": self._pins,
        }
        resolver = functools.partial(resolve, self._task, request, self._python, self._pinned)
        return Fingerprint(request, tools, self._variables, resolver)

    def run(self) -> Built:
        """Build and repair the wheel."""
        task, request, options = self._task, self._request, self._request.options
        observer = request.observed_environment(task, self._python, request.siblings, self._pinned)
        environment, toolchain = observer.environment, self._toolchain
        versions = installed_versions(environment)
        names = sorted(versions.keys() - request.siblings.names)
        pins = tuple(f"{name}=={versions[name]}" for name in names)
        # Before the sdist, for which meson starts the compilers too.
        environment.variables.update(toolchain.activate(environment))
        sdist, for_sdist = request.sdist.get(
            task, lambda: make_sdist(request.package, request.root, observer)
        )
        source = unpack(sdist, task.scratch / "source")
        copy = self._copy_of_workspace(environment)
        if not (request.may_reuse or copy):
            observer.stop()  # The record needs only the source, and the sdist holds the rest of it.
        project = copy.place_of(request.root) if copy else source
        places = {"project": project, "package": source}
        if options.before_build:
            # The command may use scripts that the sdist leaves out, and pip.
            request.package.copy_files(source)
            observer.install(["pip"])
            observer.add_shell_command(options.before_build, project)
            with self._as_checkout(observer, places):
                named = hook_places(project, source, HOST_OS)
                environment.run_command("before-build", options.before_build, named, project)
        wheel = toolchain.build(observer, source, options.settings_at(places))
        request.check_unrepaired(wheel)
        provenance = symbols = None
        if not request.package.pure:
            require_native_code(wheel)
            observer.add_shell_command(options.repair_command or "", project)
            wheel, symbols = self._finish(observer, wheel, sdist, places)
            provenance = Provenance(self.name, toolchain.name, toolchain.compiler(wheel), pins)
        observed = observer.collect(copy)
        root = project_root(request.root, request.package)
        mentioned = mentioned_files(root, request.package, options.text)
        observed.add_files(request.package, root, mentioned)
        observed.include(for_sdist)
        installed = installed_versions(environment)
        return Built(wheel, sdist, observed, provenance, installed, symbols=symbols)

    def _finish(
        self, observer: Observer, wheel: Path, sdist: Path, places: Mapping[str, Path]
    ) -> tuple[Path, Path | None]:
        """Strip and repair a native wheel, and return it with its symbols."""
        task, request, environment = self._task, self._request, observer.environment
        platform, strips = request.target.facts, request.package.settings.strip
        editor, symbols = BinaryEditor(task, environment.variables), None
        if strips:
            wheel, symbols = split_symbols(editor, wheel, sdist, platform)
        site = self._toolchain.site_for_target(environment)
        libraries = shipped_libraries(request.target_siblings).values()
        folders = sorted({(site / path).parent for path in libraries})
        variables = environment.variables | observer.variables
        arguments = task, wheel, request, places, variables, self._toolchain.name, folders
        if not request.options.repair_command:
            wheel = repair(*arguments)
        else:
            request.package.copy_files(places["package"])
            with self._as_checkout(observer, places):
                wheel = _with_any_checkout(task, places["project"], lambda: repair(*arguments))
        return settle_search_paths(editor, wheel, platform, request.shipped, clean=strips), symbols

    @contextlib.contextmanager
    def _as_checkout(self, observer: Observer, places: Mapping[str, Path]) -> Iterator[None]:
        """A project's commands may ask git. A monorepo's run in a copy, which has its own."""
        source = places["package"]
        if places["project"] != source:
            yield
            return
        with lending_git(self._request.package, source) as has_git:
            observer.lent_git = source if has_git else None
            yield

    def _copy_of_workspace(self, environment: Environment) -> WorkCopy | None:
        """Make what `{project}` stands for in a monorepo, if an option can get at it."""
        request, options = self._request, self._request.options
        is_used = options.before_build or options.repair_command or "{project}" in options.text
        if not is_used or request.package.folder == request.root:
            return None
        copy = WorkCopy(self._task, request.root, request.package, options.text)
        # `$(pwd)` gave the work tree, and the commands now write to the copy.
        root, variables = request.root, environment.variables
        inside = re.compile(rf"{re.escape(str(root))}(?![\w.-])")
        for name in filter(options.environment.sets, variables):
            if name != "PATH":
                variables[name] = inside.sub(lambda _: str(copy.place_of(root)), variables[name])
        return copy


def _with_any_checkout(task: Task, project: Path, run: Callable[[], Path]) -> Path:
    """Run a command that may ask git for a commit, where the project came as an sdist."""
    try:
        return run()
    except CommandError as error:
        if (project / ".git").exists() or not re.search(r"\bgit\b", error.output):
            raise
    task.note("the project has no git repository, so its repair command was given a new one")
    commit_all(task, project, is_new=True)
    return run()


def _assigned_variables(task: Task, request: BuildRequest) -> dict[str, str]:
    """Apply the `environment` option. Its commands run in a copy, but name the work tree."""
    options, root = request.options, request.root
    variables = build_variables()
    if not request.package.pure:
        # As cibuildwheel does. Projects take these to make their extensions mandatory.
        variables |= {"CIBUILDWHEEL": "1", "CIBUILDWHEEL_BUILD_IDENTIFIER": str(request.target)}
        variables["PIP_DISABLE_PIP_VERSION_CHECK"] = "1"
        image = image_variables(request.target.facts)
        # This machine may be such an image itself.
        variables = image | variables if request.target.is_native else variables | image
    if not re.search(r"\$\((?!pwd\))|`", options.tool.environment):
        return options.environment.apply(task, variables, root)
    copy = WorkCopy(task, root, request.package, options.text)
    assigned = options.environment.apply(task, variables, copy.place_of(root))
    there, here = str(copy.place_of(copy.top)), str(copy.top)
    return {name: value.replace(there, here) for name, value in assigned.items()}


def _toolchain_for(request: BuildCase) -> type[HostToolchain | ZigToolchain]:
    usual = "host" if request.target.is_native else "zig"
    chosen = "host" if request.package.pure else request.toolchain or usual
    return ZigToolchain if chosen == "zig" else HostToolchain
