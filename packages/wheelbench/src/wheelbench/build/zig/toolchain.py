"""zig from PyPI, as the compilers of one build."""

import os
import re
import shlex
import sys
import zipfile
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from wheelbench.build.amending import amend
from wheelbench.build.backend import ConfigSettings, call_backend
from wheelbench.build.observation import Observer
from wheelbench.build.request import BuildCase, BuildRequest
from wheelbench.build.wrappers import Wrappers
from wheelbench.build.zig.cargo import cargo_variables, check_rust, uses_cargo
from wheelbench.build.zig.cmake import toolchain_text
from wheelbench.build.zig.diagnosis import cannot_run, diagnose, what_is_lacking
from wheelbench.build.zig.kit import CrossKit
from wheelbench.build.zig.meson import meson_options
from wheelbench.build.zig.programs import write_programs
from wheelbench.build.zig.python import (
    is_abi3_only,
    python_obstacle,
    restrict_to_abi3,
    target_python,
)
from wheelbench.build.zig.running import NOT_FROM_BUILD, PYTHON, RunSettings
from wheelbench.build.zig.target_site import add_numpy, unpack_siblings
from wheelbench.build.zig.view import install_view
from wheelbench.errors import StepError, UnavailableError
from wheelbench.platforms import HOST_OS
from wheelbench.platforms.zig import zig_obstacle, zig_target
from wheelbench.process import CommandError, Task
from wheelbench.storage import payload, sha256_of, tools_folder
from wheelbench.target.conda import require_zig_extra
from wheelbench.target.environment import Environment, with_folder
from wheelbench.target.runner import check_runner

_COMPILER_VARIABLES = {"CC": "cc", "CXX": "c++", "AR": "ar", "RANLIB": "ranlib", "STRIP": "strip"}


class ZigToolchain:
    """zig's clang and linkers, with the target's Python from conda-forge."""

    name = "zig"

    def __init__(self, task: Task, request: BuildRequest, variables: Mapping[str, str]) -> None:
        self._task = task
        self._request = request
        self._variables = variables
        target = request.target
        self._platform = zig_target(target.facts, target.minor, variables, target.abi_flags)
        self._python = target_python(task, request.target)
        self._folder = task.scratch / "zig"
        self._site = self._folder / "site"
        self._can_run = True
        try:
            check_runner(task, request.target, request.target_python)
        except (UnavailableError, StepError):
            self._can_run = request.target.is_native

    @staticmethod
    def check(task: Task, case: BuildCase) -> str:
        """Raise unless zig can build the package for the target on this machine."""
        package, target = case.package, case.target
        cause = zig_obstacle(target.facts) or python_obstacle(target)
        if HOST_OS.uses_visual_studio and package.backend.startswith("setuptools"):
            cause = cause or "on Windows, setuptools takes no compiler but Visual Studio's"
        if cause:
            raise UnavailableError(f"{cause}. Use --builder cibuildwheel.")
        for module in ("ziglang", "repairwheel"):
            require_zig_extra(module, f"Building for {target.platform} with zig")
        if uses_cargo(package):
            check_rust(target.facts)
        return "zig, abi3 only" if is_abi3_only(target) else "zig"

    def identity(self) -> Mapping[str, object]:
        """Describe zig, the target's headers, and the siblings' wheels for the target."""
        headers = (self._python.include / name for name in ("patchlevel.h", "pyconfig.h"))
        return {
            "zig": self._compiler_identity(),
            "target python": list(map(sha256_of, headers)),
            "target": [self._platform.name, self._platform.soabi, *self._platform.left_to_libc],
            "can run": self._can_run,
            "siblings": list(map(sha256_of, self._request.target_siblings)),
        }

    def compiler(self, wheel: Path | None = None) -> str:
        """Return a name and a version."""
        return f"zig {metadata.version('ziglang')}"

    def site_for_target(self, environment: Environment) -> Path:
        """Return the folder with the target's copies of the siblings that the build installs."""
        return self._site

    def activate(self, environment: Environment) -> Mapping[str, str]:
        """Write the toolchain's programs and each adapter's files, and return what names them."""
        task, request = self._task, self._request
        self._folder.mkdir()
        unpack_siblings(request.target_siblings, self._site)
        wrappers = Wrappers(environment, request, trace_links=False)
        python = self._python
        if python.abi3_only:
            python = restrict_to_abi3(python, request.target, self._folder / "python")
        runner = self._write_run_settings(environment)
        programs = write_programs(environment, self._platform, python, wrappers, runner, self._site)
        kit = CrossKit(
            request.target,
            self._platform,
            python,
            programs,
            self._can_run,
            self._folder,
            self._site,
        )
        added = {
            **wrappers.variables,
            # By name alone, since tools split a path with a space in different ways.
            **{name: programs[program].name for name, program in _COMPILER_VARIABLES.items()},
            **self._platform.variables,
            **self._cmake_variables(kit),
            "PATH": with_folder(environment.variables["PATH"], programs["cc"].parent),
            "PKG_CONFIG_LIBDIR": self._variables.get("PKG_CONFIG_LIBDIR", str(self._folder)),
            # ccache would take each build's new scripts for a new compiler.
            "CCACHE_COMPILERCHECK": f"string:{self._compiler_identity()}",
            "CCACHE_COMPILERTYPE": "clang",
        }
        if uses_cargo(request.package):
            added |= cargo_variables(task, kit, added)
        python_runner = [sys.executable, "-I", "-m", "wheelbench.build.zig.running", str(runner)]
        options = meson_options(kit, added["PATH"])
        install_view(environment, kit, task.scratch / "source", [*python_runner, PYTHON], options)
        return added

    def build(self, observer: Observer, source: Path, settings: ConfigSettings) -> Path:
        """Build the wheel, and make sure that nothing was left out for lack of a tool."""
        request, task = self._request, self._task
        # zig's headers may have been set up by this very build. Its version stands for them.
        observer.ignore(tools_folder() / "zig")

        def retarget() -> dict[str, str]:
            if not request.target.is_native:
                add_numpy(observer.environment, request.target, self._site)
            return {"_PYTHON_HOST_PLATFORM": self._platform.name}

        start = task.position
        try:
            wheel = call_backend(observer, source, "wheel", settings, retarget)
        except CommandError as error:
            self._check_runs()
            name, output = request.package.name, task.output(start)
            if cause := diagnose(output, name, request.target):
                raise cause from error
            raise
        self._check_runs()
        with zipfile.ZipFile(wheel) as archive:
            names = archive.namelist()
        self._check_extensions(names, task.output(start))
        # meson installs an import library beside each extension, which nothing can use.
        strays = {f"{name.removesuffix('.pyd')}.dll.a" for name in names}.intersection(names)
        return amend(wheel, dict.fromkeys(strays), task.scratch / "without-strays")

    def _check_runs(self) -> None:
        """A test program that could not be started must not pass for one that failed."""
        file = self._folder / "obstacle.txt"
        if file.exists():
            wanted, _, why = file.read_text(encoding="utf-8").partition("\n")
            name, target = self._request.package.name, self._request.target
            raise cannot_run(name, target, wanted, why if self._can_run else "")

    def _check_extensions(self, members: list[str], output: str) -> None:
        """A project may go on without an extension that failed, where its releases have it."""
        modules = {
            re.sub(r".*/|\..*", "", name)
            for name in members
            if name.endswith((".so", ".pyd", ".dylib", ".dll"))
        }
        for file in sorted(self._folder.glob("failed/*")):
            if file.name.rpartition(".")[2] not in modules:
                cause = what_is_lacking(output, self._request.target) or "the log says why"
                raise StepError(f"the extension {file.name} could not be built: {cause}")

    def _compiler_identity(self) -> str:
        scripts = (payload("build/zig", name) for name in ("driver.py", "visual_cpp.py"))
        return " ".join([self.compiler(), self._platform.triple, *map(sha256_of, scripts)])

    def _write_run_settings(self, environment: Environment) -> Path:
        request, file = self._request, self._folder / "run.json"
        RunSettings(
            target=str(request.target),
            python=str(request.target_python or ""),
            sites=[str(self._site), str(environment.site_packages)],
            variables={name: os.environ[name] for name in NOT_FROM_BUILD if name in os.environ},
            scratch=str(self._task.scratch),
            timeout=request.package.settings.timeout,
            obstacle_file=str(self._folder / "obstacle.txt"),
        ).write(file)
        return file

    def _cmake_variables(self, kit: CrossKit) -> dict[str, str]:
        toolchain = self._folder / "toolchain.cmake"
        toolchain.write_text(toolchain_text(kit), encoding="utf-8")
        if self._variables.get("CMAKE_TOOLCHAIN_FILE"):
            self._task.note("CMAKE_TOOLCHAIN_FILE was replaced with zig's")
        argument = shlex.quote(f"-DCMAKE_TOOLCHAIN_FILE={toolchain.as_posix()}")
        return {
            "CMAKE_GENERATOR": "Ninja",
            # The variable reaches the builds that a project nests. The argument beats its own.
            "CMAKE_TOOLCHAIN_FILE": str(toolchain),
            "CMAKE_ARGS": f"{self._variables.get('CMAKE_ARGS', '')} {argument}",
        }
