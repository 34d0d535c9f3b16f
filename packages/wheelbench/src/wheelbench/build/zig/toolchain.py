"""zig from PyPI, as the compilers of one build."""

import json
import os
import shlex
import shutil
import sysconfig
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelbench.build.backend import ConfigSettings, call_backend
from wheelbench.build.observation import Observer
from wheelbench.build.request import BuildCase, BuildRequest
from wheelbench.build.wrappers import BARE_PYTHON, Wrappers
from wheelbench.build.zig.cmake import toolchain_text
from wheelbench.build.zig.diagnosis import diagnose
from wheelbench.build.zig.numpy_headers import retarget_numpy
from wheelbench.build.zig.python import (
    is_abi3_only,
    python_obstacle,
    restrict_to_abi3,
    target_python,
)
from wheelbench.build.zig.runtime import runtime_library
from wheelbench.errors import UnavailableError
from wheelbench.platforms.host import write_script
from wheelbench.platforms.zig import zig_obstacle, zig_target
from wheelbench.process import CommandError, Task
from wheelbench.storage import payload, sha256_of, tools_folder
from wheelbench.target.conda import require_zig_extra
from wheelbench.target.environment import Environment
from wheelbench.target.zig import zig_program
from wheelbench.workspace import Package

_PAYLOAD = payload("build/zig")
_PLUGIN_HOSTS = ("setuptools", "hatchling", "scikit_build_core.setuptools")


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

    @staticmethod
    def check(task: Task, case: BuildCase) -> str:
        """Raise unless zig can build the package for the target on this machine."""
        package, target = case.package, case.target
        if cause := zig_obstacle(target.facts) or python_obstacle(target):
            raise UnavailableError(f"{cause}. Use --builder cibuildwheel.")
        if not _uses_scikit_build_core(package):
            raise UnavailableError(
                f"zig builds only scikit-build-core projects, and {package.name}'s backend is "
                f"{package.backend}. Use --builder cibuildwheel."
            )
        for module in ("ziglang", "repairwheel"):
            require_zig_extra(module, f"Building for {target.platform} with zig")
        return "zig, abi3 only" if is_abi3_only(target) else "zig"

    def identity(self) -> Mapping[str, object]:
        """Describe zig and the target's headers."""
        headers = (self._python.include / name for name in ("patchlevel.h", "pyconfig.h"))
        return {
            "zig": self._compiler_identity(),
            "target python": list(map(sha256_of, headers)),
            "target": [self._platform.name, self._platform.soabi, *self._platform.left_to_libc],
        }

    def compiler(self) -> str:
        """Return a name and a version."""
        return f"zig {metadata.version('ziglang')}"

    def activate(self, environment: Environment) -> Mapping[str, str]:
        """Write the compilers' scripts and the toolchain file, and return what names them."""
        self._folder.mkdir()
        wrappers = Wrappers(environment, may_reuse=self._request.may_reuse, trace_links=False)
        programs = self._write_programs(wrappers)
        toolchain = self._write_toolchain_file(programs)
        if self._variables.get("CMAKE_TOOLCHAIN_FILE"):
            self._task.note("CMAKE_TOOLCHAIN_FILE was replaced with zig's")
        argument = shlex.quote(f"-DCMAKE_TOOLCHAIN_FILE={toolchain.as_posix()}")
        names = {"CC": "cc", "CXX": "c++", "AR": "ar", "RANLIB": "ranlib"}
        added = {
            **wrappers.variables,
            **{name: str(programs[program]) for name, program in names.items()},
            "CMAKE_GENERATOR": "Ninja",
            # The variable reaches the builds that a project nests. The argument beats its own.
            "CMAKE_TOOLCHAIN_FILE": str(toolchain),
            "CMAKE_ARGS": f"{self._variables.get('CMAKE_ARGS', '')} {argument}",
            "PKG_CONFIG_LIBDIR": self._variables.get("PKG_CONFIG_LIBDIR", str(self._folder)),
            # ccache would take each build's new scripts for a new compiler.
            "CCACHE_COMPILERCHECK": f"string:{self._compiler_identity()}",
            "CCACHE_COMPILERTYPE": "clang",
        }
        if self._platform.macos:
            added["MACOSX_DEPLOYMENT_TARGET"] = self._platform.macos
        return added

    def build(self, observer: Observer, source: Path, settings: ConfigSettings) -> Path:
        """Build the wheel, with a Python that passes for the target's."""
        request, environment = self._request, observer.environment
        # zig's headers may have been set up by this very build. Its version stands for them.
        observer.ignore(tools_folder() / "zig")
        site = self._folder / "site"
        site.mkdir()
        shutil.copy(_PAYLOAD / "sitecustomize.py", site)
        search_path = filter(None, [str(site), environment.variables.get("PYTHONPATH")])
        cross_variables = {
            "_PYTHON_HOST_PLATFORM": self._platform.name,
            "SETUPTOOLS_EXT_SUFFIX": self._platform.extension_suffix,
            "PYTHONPATH": os.pathsep.join(search_path),
        }
        if not request.target.is_native:
            retarget_numpy(environment, request.target)
        try:
            return call_backend(observer, source, "wheel", settings, cross_variables)
        except CommandError as error:
            output = self._task.output()
            if cause := diagnose(output, request.package.name, request.target):
                raise cause from error
            raise

    def _compiler_identity(self) -> str:
        return f"{self.compiler()} {self._platform.triple} {sha256_of(_PAYLOAD / 'driver.py')}"

    def _write_programs(self, wrappers: Wrappers) -> dict[str, Path]:
        zig = zig_program(self._task)
        caches = {
            "ZIG_GLOBAL_CACHE_DIR": str(tools_folder() / "zig" / "cache"),
            # zig keeps the project's objects here, and must not reuse them behind --no-cache.
            "ZIG_LOCAL_CACHE_DIR": str(self._folder / "cache"),
        }
        runtime = runtime_library(self._task, zig, self._platform, {**self._variables, **caches})
        # Projects link with -ldl on every system that is not built with MSVC.
        libraries = self._folder / "libraries"
        libraries.mkdir()
        (libraries / "libdl.a").write_bytes(b"!<arch>\n")
        settings = {
            "zig": str(zig),
            "triple": self._platform.triple,
            "variables": caches,
            "runtime": str(runtime),
            "libraries": str(libraries),
            "patchelf": shutil.which("patchelf", path=sysconfig.get_path("scripts")) or "patchelf",
        }
        settings_file = self._folder / "driver.json"
        settings_file.write_text(json.dumps(settings), encoding="utf-8")
        programs = {
            tool: write_script(self._folder / tool, [zig, tool]) for tool in ("ar", "ranlib")
        }
        for language in ("cc", "c++"):
            command = [*BARE_PYTHON, _PAYLOAD / "driver.py", settings_file, language]
            driver = write_script(self._folder / f"zig-{language}", command)
            programs[language] = wrappers.wrap(driver, language)
        return programs

    def _write_toolchain_file(self, programs: Mapping[str, Path]) -> Path:
        target, python = self._request.target, self._python
        if python.abi3_only:
            python = restrict_to_abi3(python, target, self._folder / "python")
        path = self._folder / "toolchain.cmake"
        text = toolchain_text(self._platform, python, programs, native=target.is_native)
        path.write_text(text, encoding="utf-8")
        return path


def _uses_scikit_build_core(package: Package) -> bool:
    """Whether it is the backend, or stands behind one that the project keeps in its own tree."""
    required = {canonicalize_name(requirement.name) for requirement in package.build_requires}
    return "scikit-build-core" in required and not package.backend.startswith(_PLUGIN_HOSTS)
