"""Checks of binaries against the platform tags: their system and their architecture."""

from collections import defaultdict
from collections.abc import Iterator

from wheelbench.platforms import PlatformTag
from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.results.wording import some
from wheelbench.verify.modules import extensions_of, is_named_as_extension
from wheelbench.wheel import Binary, Wheel, install_location

UNREADABLE = Check.error(
    "binary-unreadable",
    "A binary's headers are damaged, or a file that is named as an extension is no library.",
    "Build it again, and check the tools that strip or patch it.",
)
IN_PURE_WHEEL = Check.error(
    "binary-in-pure-wheel",
    "A wheel for any platform holds code that is compiled for one.",
    "Build one wheel for each platform, with that platform's tag.",
)
PORTABLE_SET = Check.warning(
    "binary-portable-set",
    "A wheel for any platform holds programs or libraries for several systems.",
    "Build one wheel for each platform, so that installers refuse the others.",
)
FORMAT = Check.error(
    "binary-format",
    "A binary is for another operating system than the tag's.",
    "Remove it, and build in a clean folder.",
)
ARCHITECTURE = Check.error(
    "binary-architecture",
    "A binary lacks an architecture that the tag promises.",
    "Compile it for the tag's architecture, or correct the tag.",
)


def check_readable(wheel: Wheel) -> Iterator[Finding]:
    """Binaries have sound headers, and what is named as an extension is a binary."""
    for binary in wheel.binaries:
        if binary.problem:
            yield UNREADABLE.at(binary.path, f"It starts as {binary.format}, but {binary.problem}")
    if not any(platform.family.format for platform in wheel.name.platform_tags):
        return
    known = {binary.path for binary in wheel.binaries}
    for path, member in wheel.files.items():
        is_suspect = path.endswith((".so", ".pyd")) and path not in known and member.digest
        if is_suspect and is_named_as_extension(path):
            yield UNREADABLE.at(path, "It is named as an extension, but is not ELF, PE or Mach-O")


def check_pure(wheel: Wheel) -> Iterator[Finding]:
    """A wheel for any platform holds no compiled code, apart from Windows launchers."""
    if "any" not in wheel.name.platforms:
        return
    binaries = [binary for binary in _loadable(wheel) if not _is_launcher(binary)]
    extensions = {extension.binary.path for extension in extensions_of(wheel)}
    is_portable = len({binary.format for binary in binaries}) > 1
    for binary in binaries:
        is_data = is_portable and binary.path not in extensions
        check = PORTABLE_SET if is_data else IN_PURE_WHEEL
        yield check.at(binary.path, f"It is {_describe(binary)}, and the tag says 'any'")


def check_system(wheel: Wheel) -> Iterator[Finding]:
    """Binaries are for a system that a tag names."""
    platforms = [each for each in wheel.name.platform_tags if each.system or not each.is_impossible]
    if not platforms or not all(platform.system for platform in platforms):
        return
    for binary in _loadable(wheel):
        if not _is_launcher(binary) and not any(binary.is_for(p) for p in platforms):
            found = f"It is {_describe(binary)}, and the tag says {some(p.text for p in platforms)}"
            yield FORMAT.at(binary.path, found)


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
            is_meant = fits_some or binary.is_for(platform)
            if missing and is_meant and not _is_emulated(platform, binary):
                found = f"It is {_describe(binary)}, and {platform.text} needs {some(missing)}"
                yield ARCHITECTURE.at(binary.path, found)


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
