"""How zig, sysconfig and CMake name a platform in a cross build."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from wheelbench.errors import StepError
from wheelbench.platforms.systems import HOST_OS, LINUX, MACOS, MANYLINUX, MUSLLINUX, WINDOWS
from wheelbench.platforms.table import Platform

_GLIBC = "2.17"
# The first macOS for arm64, and late enough for all of C++17's library.
_DEFAULT_MACOS = (11, 0)
_STRINGS = "bcmp memcmp memcpy memmove memset strlen".split()
_MATHS = """
    ceil cos exp exp2 fabs floor fma fmax fmin fmod log log10 log2 round sin sincos sqrt tan trunc
""".split()
_HARDENING = """
    __chk_fail __memcpy_chk __memmove_chk __memset_chk __strcat_chk __strcpy_chk __strncat_chk
    __strncpy_chk __stack_chk_fail __stack_chk_guard
""".split()
# zig's MinGW counts on the runtime for what Windows's C library lacks.
_NOT_ON_WINDOWS = {"bcmp", "fabsf", "sincos", "sincosf"}
_NOT_ON_MACOS = {"__chk_fail", "sincos", "sincosf", "sincosl"}


@dataclass(frozen=True)
class ZigTarget:
    """A platform as zig (`triple`), sysconfig (`name`, `soabi`) and CMake (`processor`) know it."""

    platform: Platform
    triple: str
    name: str
    soabi: str
    processor: str
    macos: str = ""
    stable_soabi: str = "abi3"

    @property
    def extension_suffix(self) -> str:
        """The end of the file name of an extension for this one Python version."""
        return f".{self.soabi}.{self.platform.family.extension_ending}"

    @property
    def glibc(self) -> tuple[str, str]:
        """What `platform.libc_ver` answers."""
        return ("glibc", _GLIBC) if self.platform.family is MANYLINUX else ("", "")

    @property
    def extension_link_options(self) -> list[str]:
        """What lets an extension leave Python's functions to the interpreter that loads it."""
        return ["-undefined", "dynamic_lookup"] if self.macos else []

    @property
    def variables(self) -> dict[str, str]:
        """What cibuildwheel tells a build about the target, and what meson-python needs."""
        if self.macos:
            return {"MACOSX_DEPLOYMENT_TARGET": self.macos, "ARCHFLAGS": f"-arch {self.processor}"}
        # Without this, meson-python would set up a console of Windows.
        return {"ANSICON": "1"} if self.platform.os is WINDOWS else {}

    @property
    def left_to_libc(self) -> list[str]:
        """The functions of zig's runtime that the platform's C library has too."""
        names = [*_STRINGS, *_MATHS, *(f"{name}f" for name in _MATHS)]
        if self.platform.os is WINDOWS:
            return [name for name in names if name not in _NOT_ON_WINDOWS]
        names += [*(f"{name}l" for name in _MATHS), *_HARDENING]
        return [name for name in names if not self.macos or name not in _NOT_ON_MACOS]


def zig_obstacle(platform: Platform) -> str | None:
    """Say why zig cannot build for the platform on this machine."""
    if not platform.headers:
        return f"zig is not set up for {platform.name}"
    if platform.family is MUSLLINUX and HOST_OS is not LINUX:
        return "a musl build needs patchelf, which wheelbench has only on Linux"
    return None


def zig_target(
    platform: Platform, minor: int, variables: Mapping[str, str], abi_flags: str = ""
) -> ZigTarget:
    """Describe a platform with CPython 3.`minor`. `variables` may hold MACOSX_DEPLOYMENT_TARGET."""
    python = f"3{minor}{abi_flags}"
    cpu, architecture = platform.cpu.zig or platform.cpu.name, platform.architecture
    if platform.os is WINDOWS:
        names = f"{cpu}-windows-gnu", f"win-{architecture}", f"cp{python}-{platform.name}"
        return ZigTarget(platform, *names, architecture.upper(), stable_soabi="")
    if platform.os is MACOS:
        major, update = _macos_version(platform, variables)
        version, soabi = f"{major}.{update}", f"cpython-{python}-darwin"
        # From macOS 11 on, installers know only the tags that end in 0.
        name = f"macosx-{major}.{update if major < 11 else 0}-{architecture}"
        return ZigTarget(
            platform, f"{cpu}-macos.{version}-none", name, soabi, architecture, version
        )
    musl = platform.family is MUSLLINUX
    triple = f"{cpu}-linux-musl" if musl else f"{cpu}-linux-gnu.{_GLIBC}"
    # Before 3.11, CPython took musl for glibc when it named extensions.
    libc = "musl" if musl and minor >= 11 else "gnu"
    soabi = f"cpython-{python}-{platform.cpu.triplet or architecture}-linux-{libc}"
    return ZigTarget(platform, triple, f"linux-{architecture}", soabi, architecture)


def auditwheel_options(platform: Platform) -> list[str]:
    """Left to choose, auditwheel claims an older glibc than the one whose headers zig used."""
    tag = f"manylinux_{_GLIBC.replace('.', '_')}_{platform.architecture}"
    return ["--plat", tag, "--only-plat"] if platform.family is MANYLINUX else []


def repairwheel_variables(platform: Platform) -> dict[str, str]:
    """repairwheel takes the C library from this variable, and else assumes glibc."""
    tag = f"musllinux_1_2_{platform.architecture}"
    return {"AUDITWHEEL_PLAT": tag} if platform.family is MUSLLINUX else {}


def _macos_version(platform: Platform, variables: Mapping[str, str]) -> tuple[int, int]:
    text = variables.get("MACOSX_DEPLOYMENT_TARGET", "").strip()
    if not text:
        return _DEFAULT_MACOS
    match = re.fullmatch(r"([1-9]\d)(?:\.(\d+))?(?:\.\d+)?", text)
    if not match:
        raise StepError(f"MACOSX_DEPLOYMENT_TARGET is '{text}', not a version such as 11.0.")
    version = int(match[1]), int(match[2] or 0)
    return max(version, _DEFAULT_MACOS) if platform.architecture == "arm64" else version
