"""Checks of binaries against the platform tags: system, architecture and macOS floor."""

from collections import defaultdict
from collections.abc import Iterator

from wheelbench.platforms import PlatformTag
from wheelbench.results import Finding
from wheelbench.verify.catalog import finding, some
from wheelbench.verify.modules import extensions_of, is_named_as_extension
from wheelbench.wheel import Binary, Wheel, install_location


def check_readable(wheel: Wheel) -> Iterator[Finding]:
    """Binaries have sound headers, and what is named as an extension is a binary."""
    for binary in wheel.binaries:
        if binary.problem:
            found = f"It starts as {binary.format}, but {binary.problem}"
            yield finding("binary-unreadable", binary.path, found)
    if not any(platform.family.format for platform in wheel.name.platform_tags):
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
    platforms = [each for each in wheel.name.platform_tags if each.system or not each.is_impossible]
    if not platforms or not all(platform.system for platform in platforms):
        return
    for binary in _loadable(wheel):
        if not _is_launcher(binary) and not any(binary.is_for(p) for p in platforms):
            found = f"It is {_describe(binary)}, and the tag says {some(p.text for p in platforms)}"
            yield finding("binary-format", binary.path, found)


def check_architectures(wheel: Wheel) -> Iterator[Finding]:
    """Binaries have every architecture that a tag promises, or a sibling has the others."""
    binaries = [binary for binary in _loadable(wheel) if not _is_launcher(binary)]
    platforms = [platform for platform in wheel.name.platform_tags if platform.family.format]
    siblings: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for binary in binaries:
        siblings[_stem(binary)] |= {(image.system, image.architecture) for image in binary.images}
    linked = {name.rpartition("/")[2] for binary in binaries for name in binary.needed}
    extensions = {extension.binary.path for extension in extensions_of(wheel)}
    for binary in binaries:
        fits_some = any(binary.images_for(p) or _is_emulated(p, binary) for p in platforms)
        # Each slice of an extension may have libraries of its own. The loader check follows them.
        if fits_some and binary.path.rpartition("/")[2] in linked:
            continue
        for platform in platforms:
            have = {(image.system, image.architecture) for image in binary.images}
            if fits_some and (len(platforms) > 1 or binary.path not in extensions):
                have = siblings[_stem(binary)]
            missing = [a for a in platform.architectures if (platform.system, a) not in have]
            is_served = _is_emulated(platform, binary)
            if missing and not is_served and (fits_some or binary.is_for(platform)):
                found = f"It is {_describe(binary)}, and {platform.text} needs {some(missing)}"
                yield finding("binary-architecture", binary.path, found)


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
    is_program = binary.images[0].may_be_data and binary.images[0].kind == "program"
    is_data = install_location(binary.path)[0] != "scripts"
    return is_program and is_data and not binary.path.endswith((".so", ".pyd"))


def _is_emulated(platform: PlatformTag, binary: Binary) -> bool:
    programs = [image for image in binary.images if image.kind == "program"]
    is_foreign = any(image.architecture in platform.emulated_architectures for image in programs)
    return is_foreign and binary.is_for(platform)


def _stem(binary: Binary) -> str:
    return binary.path.rpartition("/")[2].partition(".")[0]


def _describe(binary: Binary) -> str:
    return f"{binary.format} for {binary.images[0].system} on {some(binary.architectures)}"


CHECKS = (check_readable, check_pure, check_system, check_architectures)
