"""The check of Mach-O binaries against the oldest macOS or iOS that a tag promises."""

from collections.abc import Iterator

from wheelbench.platforms import PlatformTag
from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.wheel import Image, Wheel

MACOS_FLOOR = Check.error(
    "binary-macos-floor",
    "A binary needs a newer macOS or iOS than the tag promises.",
    "Set one deployment target for it and all that it links, or raise the tag.",
)
MACOS_MINOR = Check.warning(
    "binary-macos-minor",
    "A binary needs a later update of the tag's macOS, which no tag can say.",
    "Set MACOSX_DEPLOYMENT_TARGET to a version that ends in .0.",
)

# No earlier system ran on arm64, so no image for it can state an earlier one.
_FIRST_ON_ARM64 = {"macos": (11, 0), "ios-simulator": (14, 0)}


def check_apple_floor(wheel: Wheel) -> Iterator[Finding]:
    """Mach-O images load on the oldest system that a tag promises."""
    for platform in wheel.name.platform_tags:
        for binary in wheel.binaries if platform.family.format == "Mach-O" else ():
            for image in binary.images_for(platform):
                needs, promised = _floors(platform, image)
                if needs > promised:
                    is_minor = platform.system == "macos" and needs[0] == promised[0] > 10
                    found = (
                        f"Its {image.architecture} code needs {platform.system} "
                        f"{needs[0]}.{needs[1]}, and the tag says {platform.text}"
                    )
                    check = MACOS_MINOR if is_minor else MACOS_FLOOR
                    yield check.at(binary.path, found)


def _floors(platform: PlatformTag, image: Image) -> tuple[tuple[int, ...], tuple[int, ...]]:
    # macOS 11 calls itself 10.16 to programs that were built for an older one.
    promised = (11, 0) if platform.version == (10, 16) else platform.version
    if image.architecture == "arm64":
        promised = max(promised, _FIRST_ON_ARM64.get(platform.system, ()))
    return image.minimum_os or (), promised
