"""Checks of ELF binaries against manylinux and musllinux: the C library and symbol versions."""

import re
from collections import defaultdict
from collections.abc import Iterator

from wheelbench.platforms import PlatformTag
from wheelbench.platforms.policy import GLIBC, MUSL, policy_for
from wheelbench.platforms.systems import MANYLINUX, MUSLLINUX
from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.results.wording import some
from wheelbench.verify.loader import Loader, loaders_of
from wheelbench.wheel import Image, Wheel

LIBC = Check.error(
    "binary-libc",
    "A binary needs glibc under a musllinux tag, or musl under a manylinux tag.",
    "Build it against the tag's C library.",
)
SYMBOL_VERSION = Check.error(
    "binary-symbol-version",
    "A binary needs a newer glibc, libstdc++, musl or other library than the tag promises.",
    "Build against older libraries, or raise the tag.",
)

# musl has no symbol versions. These came with 1.2, as did 64-bit time on 32-bit machines.
_SINCE_MUSL_1_2 = re.compile(
    r"__\w+_time64(?:_r)?|__(?:time|\w+time|\w+times)64(?:_r)?|_Fork|gettid|preadv2|pwritev2"
    r"|qsort_r|reallocarray|renameat2|statx|tc[gs]etwinsize|pthread_getname_np"
)


def check_libc(wheel: Wheel) -> Iterator[Finding]:
    """Images need the C library of their tag."""
    for platform, path, image, _ in _images(wheel):
        names = [*image.needed, image.interpreter.rpartition("/")[2]]
        if platform.family is MUSLLINUX and (image.minimum_os or any(map(GLIBC.fullmatch, names))):
            yield LIBC.at(path, f"It needs glibc, and the tag says {platform.text}")
        elif platform.family is MANYLINUX and any(map(MUSL.fullmatch, names)):
            yield LIBC.at(path, f"It needs musl, and the tag says {platform.text}")


def check_symbol_versions(wheel: Wheel) -> Iterator[Finding]:
    """Images need no symbol version that is newer than a manylinux tag allows."""
    for platform, path, image, bundled in _images(wheel):
        if platform.family is not MANYLINUX:
            continue
        policy = policy_for(platform)
        too_new = {
            version
            for library, version in image.symbol_versions
            if library not in bundled and policy.supplies(library) and _is_new(version, platform)
        }
        if too_new:
            found = f"It needs {some(too_new)}, which {platform.text} does not promise"
            yield SYMBOL_VERSION.at(path, found)


def check_unversioned_symbols(wheel: Wheel) -> Iterator[Finding]:
    """Images import no symbol that a tag's systems may lack, though no version says so."""
    for platform, path, image, bundled in _images(wheel):
        lacking: set[str] = set()
        for library, names in policy_for(platform).unportable.items():
            if library in image.needed and library not in bundled:
                lacking |= names & image.imports
        if platform.family is MUSLLINUX and platform.version < (1, 2):
            lacking.update(filter(_SINCE_MUSL_1_2.fullmatch, image.imports))
        if lacking:
            found = f"It imports {some(lacking)}, which {platform.text} does not promise"
            yield SYMBOL_VERSION.at(path, found)


def _is_new(version: str, platform: PlatformTag) -> bool:
    if glibc := re.fullmatch(r"GLIBC_([0-9]{1,4})\.([0-9]{1,4})(?:\.[0-9]+)?", version):
        return (int(glibc[1]), int(glibc[2])) > platform.version
    name, _, number = version.partition("_")
    allowed = policy_for(platform).versions
    return name in allowed and number not in allowed[name]


def _replaced_libraries(loader: Loader) -> dict[str, set[str]]:
    """For each path, the system's libraries in whose place the loader finds a bundled copy."""
    replaced: dict[str, set[str]] = defaultdict(set)
    supplies = policy_for(loader.platform).supplies
    if not any(supplies(loader.base_name(node.path)) for node in loader.nodes):
        return replaced
    for root in loader.nodes:
        for node, name, found in loader.load(root):
            if found:
                replaced[node.path].add(name)
    loaded = set().union(*replaced.values())
    for node in loader.nodes:
        # A plugin is opened after the extensions, and gets the copies that they loaded.
        if node.image.kind == "library" and not node.image.initializers:
            replaced[node.path] = loaded
    return replaced


def _images(wheel: Wheel) -> Iterator[tuple[PlatformTag, str, Image, set[str]]]:
    for loader in loaders_of(wheel):
        if loader.platform.family in (MANYLINUX, MUSLLINUX):
            replaced = _replaced_libraries(loader)
            for node in loader.nodes:
                yield loader.platform, node.path, node.image, replaced[node.path]
