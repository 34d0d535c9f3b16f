"""Checks of binaries against the platform tags: system, architecture and macOS floor."""

from collections import defaultdict
from collections.abc import Iterator

from wheelbench.results import Finding
from wheelbench.verify.catalog import finding, some
from wheelbench.verify.modules import extensions_of, is_named_as_extension
from wheelbench.verify.platforms import Platform, platforms_of
from wheelbench.verify.tags import is_impossible
from wheelbench.wheel import Binary, Image, Wheel, install_location

# The programs that each Windows runs besides its own.
_EMULATED = {"win_amd64": ("x86",), "win_arm64": ("x86", "amd64")}
# No earlier system ran on arm64, so no image for it can state an earlier one.
_FIRST_ON_ARM64 = {"macos": (11, 0), "ios-simulator": (14, 0)}


def check_readable(wheel: Wheel) -> Iterator[Finding]:
    """Binaries have sound headers, and what is named as an extension is a binary."""
    for binary in wheel.binaries:
        if binary.problem:
            found = f"It starts as {binary.format}, but {binary.problem}"
            yield finding("binary-unreadable", binary.path, found)
    if not any(platform.format for platform in platforms_of(wheel)):
        return
    known = {binary.path for binary in wheel.binaries}
    for path, member in wheel.files.items():
        is_suspect = path.endswith((".so", ".pyd")) and path not in known and member.digest
        if is_suspect and is_named_as_extension(path):
            found = "It is named as an extension, but is not ELF, PE or Mach-O"
            yield finding("binary-unreadable", path, found)


def check_pure(wheel: Wheel) -> Iterator[Finding]:
    """A wheel for any platform holds no compiled code, apart from Windows launchers."""
    if "any" not in wheel.name.platforms:
        return
    binaries = [binary for binary in _loadable(wheel) if not _is_launcher(binary)]
    extensions = {extension.binary.path for extension in extensions_of(wheel)}
    is_portable = len({binary.format for binary in binaries}) > 1
    for binary in binaries:
        is_data = is_portable and binary.path not in extensions
        code = "binary-portable-set" if is_data else "binary-in-pure-wheel"
        yield finding(code, binary.path, f"It is {_describe(binary)}, and the tag says 'any'")


def check_system(wheel: Wheel) -> Iterator[Finding]:
    """Binaries are for a system that a tag names."""
    platforms = [each for each in platforms_of(wheel) if each.format or not is_impossible(each)]
    if not platforms or not all(platform.system for platform in platforms):
        return
    for binary in _loadable(wheel):
        if not _is_launcher(binary) and not any(_is_for(p, binary) for p in platforms):
            found = f"It is {_describe(binary)}, and the tag says {some(p.tag for p in platforms)}"
            yield finding("binary-format", binary.path, found)


def check_architectures(wheel: Wheel) -> Iterator[Finding]:
    """Binaries have every architecture that a tag promises, or a sibling has the others."""
    binaries = [binary for binary in _loadable(wheel) if not _is_launcher(binary)]
    platforms = [platform for platform in platforms_of(wheel) if platform.format]
    siblings: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for binary in binaries:
        siblings[_stem(binary)] |= {(image.system, image.architecture) for image in binary.images}
    linked = {name.rpartition("/")[2] for binary in binaries for name in binary.needed}
    extensions = {extension.binary.path for extension in extensions_of(wheel)}
    for binary in binaries:
        fits_some = any(_runs_on(platform, binary) for platform in platforms)
        # Each slice of an extension may have libraries of its own. The loader check follows them.
        if fits_some and binary.path.rpartition("/")[2] in linked:
            continue
        for platform in platforms:
            have = {(image.system, image.architecture) for image in binary.images}
            if fits_some and (len(platforms) > 1 or binary.path not in extensions):
                have = siblings[_stem(binary)]
            missing = [a for a in platform.architectures if (platform.system, a) not in have]
            is_served = platform.system == "windows" and _runs_on(platform, binary)
            if missing and not is_served and (fits_some or _is_for(platform, binary)):
                found = f"It is {_describe(binary)}, and {platform.tag} needs {some(missing)}"
                yield finding("binary-architecture", binary.path, found)


def check_apple_floor(wheel: Wheel) -> Iterator[Finding]:
    """Mach-O images load on the oldest system that a tag promises."""
    for platform in platforms_of(wheel):
        for binary in wheel.binaries if platform.format == "Mach-O" else ():
            for image in platform.images(binary):
                needs, promised = _floors(platform, image)
                if needs > promised:
                    is_minor = platform.system == "macos" and needs[0] == promised[0] > 10
                    found = (
                        f"Its {image.architecture} code needs {platform.system} "
                        f"{needs[0]}.{needs[1]}, and the tag says {platform.tag}"
                    )
                    code = "binary-macos-minor" if is_minor else "binary-macos-floor"
                    yield finding(code, binary.path, found)


def _floors(platform: Platform, image: Image) -> tuple[tuple[int, ...], tuple[int, ...]]:
    # macOS 11 calls itself 10.16 to programs that were built for an older one.
    promised = (11, 0) if platform.version == (10, 16) else platform.version
    if image.architecture == "arm64":
        promised = max(promised, _FIRST_ON_ARM64.get(platform.system, ()))
    return image.minimum_os or (), promised


def _loadable(wheel: Wheel) -> list[Binary]:
    """Leave out object files, GPU code and .NET assemblies, which no tag speaks of."""
    return [
        binary
        for binary in wheel.binaries
        if any(image.kind != "other" for image in binary.images)
        or (binary.images and is_named_as_extension(binary.path))
    ]


def _is_launcher(binary: Binary) -> bool:
    """Whether it is a Windows program that a package carries as data, as pip does."""
    is_program = binary.format == "PE" and binary.images[0].kind == "program"
    is_data = install_location(binary.path)[0] != "scripts"
    return is_program and is_data and not binary.path.endswith((".so", ".pyd"))


def _is_for(platform: Platform, binary: Binary) -> bool:
    return any(platform.is_system_of(binary, image) for image in binary.images)


def _runs_on(platform: Platform, binary: Binary) -> bool:
    emulated = _EMULATED.get(platform.tag, ())
    return bool(platform.images(binary)) or any(
        image.kind == "program" and image.system == "windows" and image.architecture in emulated
        for image in binary.images
    )


def _stem(binary: Binary) -> str:
    return binary.path.rpartition("/")[2].partition(".")[0]


def _describe(binary: Binary) -> str:
    return f"{binary.format} for {binary.images[0].system} on {some(binary.architectures)}"


CHECKS = (check_readable, check_pure, check_system, check_architectures, check_apple_floor)
