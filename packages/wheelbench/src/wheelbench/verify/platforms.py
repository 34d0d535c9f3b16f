"""What a platform tag promises."""

import re
from dataclasses import dataclass
from functools import lru_cache

from wheelbench.wheel import Binary, Image, Wheel

_OLD_MANYLINUX = {
    "manylinux1": "manylinux_2_5",
    "manylinux2010": "manylinux_2_12",
    "manylinux2014": "manylinux_2_17",
}
_VERSIONED = re.compile(r"(manylinux|musllinux|macosx|ios)_(\d{1,4})_(\d{1,4})_(.+)")
_MAC_SETS = {
    "universal2": ("x86_64", "arm64"),
    "intel": ("i386", "x86_64"),
    "fat": ("i386", "ppc"),
    "fat3": ("i386", "ppc", "x86_64"),
    "fat64": ("ppc64", "x86_64"),
    "universal": ("i386", "ppc", "ppc64", "x86_64"),
}
_ELF_ALIASES = {
    "amd64": "x86_64",
    "arm64": "aarch64",
    "arm64_v8a": "aarch64",
    "armeabi_v7a": "armel",
    "armv6l": "armv7l",
    "armv8l": "armv7l",
    "i386": "i686",
    "x86": "i686",
}


@dataclass(frozen=True)
class Platform:
    """One platform tag. `family` is its first word, and `system` is as in an Image."""

    tag: str
    family: str
    system: str = ""
    format: str = ""
    architectures: tuple[str, ...] = ()
    version: tuple[int, ...] = ()

    def is_system_of(self, binary: Binary, image: Image) -> bool:
        """Whether the image is for this operating system, whatever its architecture."""
        return binary.format == self.format and image.system == self.system

    def images(self, binary: Binary) -> list[Image]:
        """The images of a binary that this platform's loader would map."""
        return [
            image
            for image in binary.images
            if image.kind != "other"
            and self.is_system_of(binary, image)
            and image.architecture in self.architectures
        ]


def platforms_of(wheel: Wheel) -> list[Platform]:
    """The wheel's platforms, without those that are another's alias."""
    distinct = {}
    for platform in map(parse_platform, wheel.name.platforms):
        distinct[platform.family, platform.version, platform.architectures] = platform
    return list(distinct.values())


@lru_cache(maxsize=256)
def parse_platform(tag: str) -> Platform:
    """Parse a tag. One that is unknown, or "any", has no format, and promises nothing."""
    first, _, rest = tag.partition("_")
    match = _VERSIONED.fullmatch(f"{_OLD_MANYLINUX.get(first, first)}_{rest}")
    if match:
        family, version, rest = match[1], (int(match[2]), int(match[3])), match[4]
        if family == "macosx":
            return Platform(tag, family, "macos", "Mach-O", _MAC_SETS.get(rest, (rest,)), version)
        if family == "ios":
            architecture, _, sdk = rest.rpartition("_")
            system = "ios" if sdk == "iphoneos" else "ios-simulator"
            return Platform(tag, family, system, "Mach-O", (architecture,), version)
        return Platform(tag, family, "linux", "ELF", (_ELF_ALIASES.get(rest, rest),), version)
    if first in ("linux", "android"):
        architecture = rest.partition("_")[2] if first == "android" else rest
        return Platform(tag, first, "linux", "ELF", (_ELF_ALIASES.get(architecture, architecture),))
    if first in ("win", "win32"):
        return Platform(tag, "win", "windows", "PE", (rest or "x86",))
    return Platform(tag, first, "wasm" if rest.endswith("wasm32") else "")
