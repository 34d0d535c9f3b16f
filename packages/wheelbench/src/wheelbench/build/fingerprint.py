"""Name everything that decides what a build gives."""

import fnmatch
import hashlib
import json
import re
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path, PurePosixPath

from wheelbench.build.request import BuildRequest
from wheelbench.process import Task, query
from wheelbench.storage import sha256_of
from wheelbench.target.uv import call_uv

# What compilers, linkers and build backends read.
_BUILD_VARIABLES = """
    AR ARCHFLAGS AS CC CL _CL_ CPATH CPP CXX FC INCLUDE LD LDCXXSHARED LDSHARED LIB LINK _LINK_
    RANLIB SDKROOT STRIP LD_LIBRARY_PATH LD_RUN_PATH LIBRARY_PATH SOURCE_DATE_EPOCH
    *FLAGS *_INCLUDE_PATH *_DEPLOYMENT_TARGET _PYTHON_* AUDITWHEEL_* CARGO_* CMAKE_* CYTHON_*
    DIST_EXTRA_CONFIG DISTUTILS_* HATCH_* MATURIN_* MESON_* PDM_BUILD_* PKG_CONFIG* PYO3_* RUST*
    SETUPTOOLS_* SKBUILD_*
""".split()
# These differ between two shells on one machine, and a build script may well name them.
_VOLATILE_VARIABLES = """
    _ COLUMNS HOME LINES OLDPWD PATH PWD SHELL SHLVL TEMP TERM TMP TMPDIR RUNNER_TEMP
    GITHUB_ENV GITHUB_OUTPUT GITHUB_PATH GITHUB_STEP_SUMMARY CCACHE_* SSH_* WHEELBENCH_* XDG_*
""".split()
_SCRIPT_SUFFIXES = (".cmake", ".mk", ".sh", "CMakeLists.txt", "Makefile", "build.rs", "meson.build")
_TOP_SCRIPT_SUFFIXES = (".cfg", ".py", ".toml")


def fingerprint(request: BuildRequest, builder_inputs: Mapping[str, object]) -> str:
    """Return the cache key of a build."""
    package = request.package
    inputs = {
        "wheelbench": metadata.version("wheelbench"),
        "target": str(request.target),
        "options": repr(request.options),
        "sources": package.source_digest(),
        "version": package.version or _revision(package.folder),
        "siblings": {name: sha256_of(wheel) for name, wheel in request.siblings.wheels.items()},
        "builder": builder_inputs,
    }
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()


def build_variables(request: BuildRequest, variables: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that tools read, or that the package's build scripts name."""
    package = request.package
    scripts = [(package.folder / name).read_bytes() for name in package.files if _is_script(name)]
    words = set(re.findall(rb"\w+", b"\n".join([*scripts, repr(request.options).encode()])))

    def decides(name: str) -> bool:
        if _matches(name, [*_BUILD_VARIABLES, *package.settings.build_variables]):
            return True
        return name.encode(errors="replace") in words and not _matches(name, _VOLATILE_VARIABLES)

    return {name: value for name, value in variables.items() if decides(name)}


def resolved_requirements(
    task: Task, request: BuildRequest, python: Path, variables: Mapping[str, str]
) -> list[str]:
    """Return the versions that the build requirements resolve to today, without the siblings."""
    if not request.package.build_requires:
        return []
    listing = task.scratch / "build-requirements.txt"
    listing.write_text("\n".join(map(str, request.package.build_requires)), encoding="utf-8")
    arguments = ["pip", "compile", str(listing), "--quiet", "--no-header", "--no-annotate"]
    arguments += ["--color", "never", "--python", str(python)]
    arguments += ["--constraint", request.siblings.write_constraints(task.scratch).as_uri()]
    for name in request.siblings.names:
        arguments += ["--no-emit-package", name]
    pins = call_uv(task, "resolving the build requirements", arguments, variables=variables)
    return [line for line in pins.splitlines() if line and not line.startswith("#")]


def _matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatch.fnmatch(name, pattern) for pattern in patterns)


def _is_script(name: str) -> bool:
    path = PurePosixPath(name)
    near_top = len(path.parts) == 1 or "build" in name.lower()
    return name.endswith(_SCRIPT_SUFFIXES) or (near_top and name.endswith(_TOP_SCRIPT_SUFFIXES))


def _revision(folder: Path) -> str | None:
    """Return what a backend such as setuptools-scm computes a version from."""
    return query(["git", "describe", "--tags", "--long", "--always", "--dirty"], folder)
