"""Tell from a failed cross build's output whether the fault lies in cross-building it."""

import re

from wheelbench.build.zig.python import NEEDS_ABI3
from wheelbench.errors import StepError, UnavailableError, WheelbenchError
from wheelbench.target import Target

_ADVICE = "Use --builder cibuildwheel on a machine of that platform."
_MESON_RUNS = re.compile(r"Can not run test applications|An exe_wrapper is needed")
# The first pattern that is found counts.
_LACKS = {
    "Apple's framework {}": r"unable to find framework '(\w+)'|'([A-Z]\w+)/\2\.h' file not found",
    "OpenMP": r"'omp\.h' file not found|undefined symbol: _*(?:__kmpc|omp)_",
    "a Fortran compiler": r"No CMAKE_Fortran_COMPILER|'fortran' compiler binary not defined",
    "the header {}": r"fatal error: '(.+)' file not found",
    "the library {}": r"unable to find \w+ system library '(.+?)'|DLL import library for -l(\S+)",
}
_BY_BACKEND = "is for the target, and the backend cannot load it"


def diagnose(output: str, package: str, target: Target) -> WheelbenchError | None:
    """Return an error that names the cause, if it is one that another builder does not have."""
    if NEEDS_ABI3 in output:
        return UnavailableError(
            f"zig builds only abi3 wheels for {target.platform} before {target.facts.abi3_from}, "
            f"and {package} does not use the stable ABI on Python {target.version}. {_ADVICE}"
        )
    if _BY_BACKEND in output:
        cause = "its backend imports the extension that it has just built"
        return StepError(f"{package} cannot be cross-built: {cause}. {_ADVICE}")
    if _MESON_RUNS.search(output):
        return cannot_run(package, target, "runs a program that it has just built")
    if cause := what_is_lacking(output, target):
        return StepError(f"{package} cannot be cross-built: {cause}")
    return None


def what_is_lacking(output: str, target: Target) -> str:
    """Say what the compiler or the linker looked for in vain, if anything."""
    for thing, pattern in _LACKS.items():
        if found := re.search(pattern, output):
            needed = thing.format(*filter(None, found.groups()))
            return f"it needs {needed}, which zig does not have for {target.platform}. {_ADVICE}"
    return ""


def cannot_run(package: str, target: Target, cause: str, why: str = "") -> StepError:
    """Return the error for a build that runs the target's code, where nothing can."""
    return StepError(
        f"{package} cannot be cross-built: its build {cause}, and this machine cannot run code "
        f"for {target.platform}{f' ({why})' if why else ''}. {_ADVICE}"
    )
