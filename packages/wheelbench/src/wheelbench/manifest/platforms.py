"""The platforms that a contract tells apart, and the oldest system that a wheel claims on each."""

import re

from wheelbench.wheel import Wheel

Floor = tuple[int, ...]

_LINUX = "aarch64 armv7l i686 loongarch64 ppc64 ppc64le riscv64 s390x x86_64".split()
PLATFORMS = (
    "any",
    *(f"{family}_{name}" for family in ("manylinux", "musllinux") for name in _LINUX),
    *"macosx_arm64 macosx_universal2 macosx_x86_64 win32 win_amd64 win_arm64".split(),
)
_SYSTEMS = {"manylinux": "glibc", "musllinux": "musl", "macosx": "macOS", "win": "Windows"}
_LEGACY = {"manylinux1": "2_5", "manylinux2010": "2_12", "manylinux2014": "2_17"}
_VERSIONED = re.compile(r"(manylinux|musllinux|macosx)_(\d{1,4})_(\d{1,4})_(.+)")


def family_of(platform: str) -> str:
    """Return `manylinux`, `musllinux`, `macosx`, `win` or `any`."""
    return platform.partition("_")[0].removesuffix("32")


def floors_of(wheel: Wheel) -> dict[str, Floor | None]:
    """Map each of a wheel's platforms to the oldest system that it installs on, if it says."""
    claims: dict[str, list[Floor]] = {}
    for tag in wheel.name.platforms:
        first, _, rest = tag.partition("_")
        modern = f"manylinux_{_LEGACY[first]}_{rest}" if first in _LEGACY else tag
        if match := _VERSIONED.fullmatch(modern):
            claims.setdefault(f"{match[1]}_{match[4]}", []).append((int(match[2]), int(match[3])))
        elif first == "linux":
            claims.setdefault(f"{_linux_family(wheel)}_{rest}", [])
        elif family_of(tag) == "win":
            # A Windows tag has no version, but each binary's header has.
            stated = [each.os_floor for each in wheel.binaries if each.os_floor]
            claims[tag] = [max(stated)[:2]] if stated else []
        else:
            claims[tag] = []
    return {platform: min(floors, default=None) for platform, floors in claims.items()}


def parse_floor(text: str) -> Floor:
    """Read a version such as "2.28" or "11"."""
    if not re.fullmatch(r"[0-9]{1,4}(\.[0-9]{1,4})?", text):
        raise ValueError(f'floor must be a version such as "2.28" or "11.0", not {text!r}.')
    major, _, minor = text.partition(".")
    return int(major), int(minor or 0)


def spell_floor(floor: Floor) -> str:
    """Write a version as a contract does."""
    return ".".join(map(str, floor))


def system_name(platform: str, floor: Floor) -> str:
    """Name a floor for a message, as in "glibc 2.28"."""
    return f"{_SYSTEMS.get(family_of(platform), platform)} {spell_floor(floor)}"


def _linux_family(wheel: Wheel) -> str:
    needed = {name for binary in wheel.binaries for name in binary.needed}
    musl = any(name == "libc.so" or name.startswith("libc.musl") for name in needed)
    return "musllinux" if musl else "manylinux"
