"""Hold a wheel to its contract."""

from collections.abc import Iterator

from wheelbench.manifest.contract import Contract, Terms
from wheelbench.manifest.floors import family_of, floors_of, parse_floor, spell_floor
from wheelbench.manifest.linking import bundled_library, outside_libraries
from wheelbench.manifest.names import BUNDLED, DIST_INFO, portable_path
from wheelbench.manifest.origin import SBOM_PATH, origin_of
from wheelbench.manifest.patterns import Patterns
from wheelbench.platforms.systems import Floor
from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.wheel import Wheel

MISSING_FILE = Check.error(
    "manifest-missing-file",
    "The wheel lacks a file that its manifest expects.",
    "Ship the file, or run `wheelbench manifest update` if it is meant to go.",
)
UNEXPECTED_FILE = Check.error(
    "manifest-unexpected-file",
    "The wheel has a file that its manifest does not list.",
    "Leave it out, or run `wheelbench manifest update` if it is meant to ship.",
)
LIBRARY = Check.error(
    "manifest-library",
    "A binary links to a library that its manifest does not allow.",
    "Remove the link, or add the library to the manifest.",
)
FLOOR = Check.error(
    "manifest-floor",
    "The wheel needs a newer platform than its manifest promises.",
    "Build for the older platform, or raise the floor in the manifest.",
)
SIZE = Check.error(
    "manifest-size",
    "The wheel is over its manifest's size budget.",
    "Find the growth with `wheelbench diff`, or raise the budget.",
)
HOST_FLOOR = Check.warning(
    "manifest-host-floor",
    "A wheel from the host's compiler cannot promise the manifest's floor.",
    "Build releases with cibuildwheel or `--toolchain zig`.",
)
NO_TERMS = Check.error(
    "manifest-no-terms",
    "The manifest has terms for other platforms, and none for the wheel's.",
    "Run `wheelbench manifest update` with this wheel, or add a table for its platform.",
)
EMPTY = Check.warning(
    "manifest-empty",
    "The manifest asks nothing of any wheel, so no contract was checked.",
    "Fill it in with `wheelbench manifest update`, or remove it.",
)

MEGABYTE = 1_000_000

# What every wheel has, and what the repair tools and the build step add.
_IMPLIED_FILES = Patterns(
    [
        *(f"{DIST_INFO}/{name}" for name in ("METADATA", "RECORD", "WHEEL", "DELVEWHEEL")),
        f"{DIST_INFO}/{SBOM_PATH}",
        f"{DIST_INFO}/sboms/auditwheel.cdx.json",
        f"{BUNDLED}/.load-order-*",
    ]
)
# An extension for Windows has to link the DLL of its Python.
_IMPLIED_LIBRARIES = Patterns(["python3*.dll", "libpypy3*-c.dll", "python-native.dll"])


def files_to_list(wheel: Wheel) -> dict[str, str]:
    """Map the path of each member that a contract has to list to its name there."""
    names = {path: portable_path(path) for path in wheel.files if not bundled_library(path)}
    return {path: name for path, name in names.items() if name not in _IMPLIED_FILES}


def libraries_to_list(wheel: Wheel) -> dict[str, str]:
    """Map each library that a contract has to list to a file that needs it."""
    libraries = outside_libraries(wheel)
    return {name: path for name, path in libraries.items() if name not in _IMPLIED_LIBRARIES}


def allowed_libraries(terms: Terms) -> Patterns:
    """Return the libraries that may be linked. The name of a DLL has no letter case."""
    entries = terms.libraries or ()
    dlls = [entry.lower() for entry in entries if entry.lower().endswith((".dll", ".drv", "*"))]
    return Patterns([*entries, *dlls])


def find_breaches(wheel: Wheel, contract: Contract) -> Iterator[Finding]:
    """Yield what a wheel breaks, on each platform that it is tagged for."""
    if all(table.admit_everything for table in (contract, *contract.platforms.values())):
        yield EMPTY.at("", "No contract was checked: the manifest asks nothing")
        return
    for platform, floor in floors_of(wheel).items():
        terms = contract.terms_for(platform)
        if terms.admit_everything:
            yield NO_TERMS.at("", f"The manifest asks nothing on {platform}")
        yield from _check_files(wheel, terms, platform)
        yield from _check_libraries(wheel, terms, platform)
        yield from check_limits(wheel, terms, platform, floor)


def check_limits(
    wheel: Wheel, terms: Terms, platform: str, floor: Floor | None
) -> Iterator[Finding]:
    """The wheel keeps to the floor and the budget."""
    if terms.floor is not None:
        promised, family = parse_floor(terms.floor), family_of(platform)
        promise = f"the manifest promises {family.floor_name} {spell_floor(promised)}"
        if origin_of(wheel).is_host_build:
            yield HOST_FLOOR.at("", f"It was built with the host's compiler, and {promise}")
        elif floor is None and family.usual_floor:
            yield FLOOR.at("", f"Its tag names no oldest system, but {promise}")
        elif floor is not None and floor > promised:
            yield FLOOR.at("", f"It needs {family.floor_name} {spell_floor(floor)}, but {promise}")
    if terms.max_size_mb is not None and wheel.size > terms.max_size_mb * MEGABYTE:
        found = f"It has {wheel.size:,} bytes, over the budget of {terms.max_size_mb:g} MB"
        yield SIZE.at("", found)


def _check_files(wheel: Wheel, terms: Terms, platform: str) -> Iterator[Finding]:
    if terms.files is None and terms.optional_files is None:
        return
    names = {*wheel.files, *map(portable_path, wheel.files)}
    for entry in Patterns(terms.files or ()).unmatched(names):
        found = f"The manifest expects it on {platform}, but the wheel has no such file"
        yield MISSING_FILE.at(entry, found)
    listed = Patterns([*(terms.files or ()), *(terms.optional_files or ())])
    for path, name in files_to_list(wheel).items():
        if name not in listed and path not in listed:
            found = f"The manifest does not list {'it' if name == path else name} for {platform}"
            yield UNEXPECTED_FILE.at(path, found)


def _check_libraries(wheel: Wheel, terms: Terms, platform: str) -> Iterator[Finding]:
    if terms.libraries is None:
        return
    allowed = allowed_libraries(terms)
    for name, path in libraries_to_list(wheel).items():
        if name not in allowed:
            verb = "is a copy of" if bundled_library(path) == name else "links"
            found = f"It {verb} {name}, which the manifest does not allow on {platform}"
            yield LIBRARY.at(path, found)
