"""The platforms that zig builds for, and what each tool calls them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from wheelbench.errors import StepError, UnavailableError
from wheelbench.target import Target

GLIBC = (2, 17)
_CPUS = {
    "manylinux_x86_64": "x86_64",
    "manylinux_aarch64": "aarch64",
    "musllinux_x86_64": "x86_64",
    "musllinux_aarch64": "aarch64",
    "win_amd64": "x86_64",
    "win_arm64": "aarch64",
    "macosx_x86_64": "x86_64",
    "macosx_arm64": "aarch64",
}
# The first macOS for arm64, and late enough for all of C++17's library.
_DEFAULT_MACOS = (11, 0)


@dataclass(frozen=True)
class Platform:
    """One target as zig (`triple`), sysconfig (`name`, `soabi`) and CMake (`system`) know it."""

    triple: str
    name: str
    soabi: str
    system: str
    processor: str
    macos: str = ""

    @property
    def extension_suffix(self) -> str:
        """The end of the file name of an extension for this one Python version."""
        return f".{self.soabi}.{'pyd' if self.system == 'Windows' else 'so'}"


def check_target(target: Target) -> None:
    """Raise unless zig builds for the target."""
    if target.platform not in _CPUS:
        cause = f"zig is not set up for {target.platform}"
    elif target.implementation != "cp" or target.free_threaded:
        cause = f"zig builds only for CPython with the GIL, not for {target.python}"
    else:
        return
    raise UnavailableError(f"{cause}. Use --builder cibuildwheel.")


def platform_of(target: Target, variables: Mapping[str, str]) -> Platform:
    """Describe a target. `variables` may hold MACOSX_DEPLOYMENT_TARGET."""
    check_target(target)
    cpu, architecture = _CPUS[target.platform], target.architecture
    cpython = f"cpython-3{target.minor}"
    if target.system == "windows":
        name = f"win-{architecture}"
        return Platform(f"{cpu}-windows-gnu", name, str(target), "Windows", architecture.upper())
    if target.system == "macos":
        major, minor = _macos_version(target, variables)
        version = f"{major}.{minor}"
        # From macOS 11 on, installers know only the tags that end in 0.
        name = f"macosx-{major}.{minor if major < 11 else 0}-{architecture}"
        triple = f"{cpu}-macos.{version}-none"
        return Platform(triple, name, f"{cpython}-darwin", "Darwin", architecture, version)
    musl = target.family == "musllinux"
    triple = f"{cpu}-linux-musl" if musl else f"{cpu}-linux-gnu.{GLIBC[0]}.{GLIBC[1]}"
    # Before 3.11, CPython took musl for glibc when it named extensions.
    libc = "musl" if musl and target.minor >= 11 else "gnu"
    return Platform(triple, f"linux-{cpu}", f"{cpython}-{cpu}-linux-{libc}", "Linux", cpu)


def _macos_version(target: Target, variables: Mapping[str, str]) -> tuple[int, int]:
    text = variables.get("MACOSX_DEPLOYMENT_TARGET", "").strip()
    if not text:
        return _DEFAULT_MACOS
    match = re.fullmatch(r"([1-9]\d)(?:\.(\d+))?(?:\.\d+)?", text)
    if not match:
        raise StepError(f"MACOSX_DEPLOYMENT_TARGET is '{text}', not a version such as 11.0.")
    version = int(match[1]), int(match[2] or 0)
    return max(version, _DEFAULT_MACOS) if target.architecture == "arm64" else version
