"""Tell from a failed cross build's output whether the fault lies in cross-building it."""

import re

from wheelbench.build.zig.python import NEEDS_ABI3
from wheelbench.errors import StepError, UnavailableError, WheelbenchError
from wheelbench.target import Target

# Each pattern is sought in the output of the failed commands. The first that is found counts.
_CAUSES = {
    "imports the extension that it has just built, to write stubs": (
        r"stubgen(?s:.*)^(ImportError|ModuleNotFoundError)"
    ),
    "imports the extension that it has just built": (
        r"^ImportError: .*\.so\b|^ModuleNotFoundError: No module named '({modules})'"
    ),
    "runs a test program as it is configured (try_run)": r"(?i)try_run\(\) invoked in cross-comp",
    "runs a program that it has just built": (
        r"Exec format error|cannot execute binary file|Could not open '/lib\S*/ld-"
        r"|\b({programs})(\.exe)?: (\d+: Syntax error|(command )?not found)"
    ),
}


def diagnose(output: str, package: str, target: Target) -> WheelbenchError | None:
    """Return an error that names the cause, if it is one that another builder does not have."""
    advice = "Use --builder cibuildwheel on a machine of that platform."
    if NEEDS_ABI3 in output:
        return UnavailableError(
            f"zig builds only abi3 wheels for {target.platform} before {target.facts.abi3_from}, "
            f"and {package} does not use the stable ABI on Python {target.version}. {advice}"
        )
    if target.is_native:
        return None
    modules = _linked(output, "shared module", r"(?:[\w.]+\.)?")
    programs = _linked(output, "executable")
    failed = output[max(output.find("FAILED: "), 0) :]
    for cause, pattern in _CAUSES.items():
        if re.search(pattern.format(modules=modules, programs=programs), failed, re.MULTILINE):
            return StepError(
                f"{package} cannot be cross-built: its build {cause}, and this machine cannot run "
                f"code for {target.platform}. {advice}"
            )
    return None


def _linked(output: str, kind: str, prefix: str = "") -> str:
    """Return a pattern for the names of what CMake says that it linked."""
    names = re.findall(rf"Linking \w+ {kind} (?:.*/)?([\w-]+)", output)
    return "|".join(prefix + name for name in names) or "(?!)"
