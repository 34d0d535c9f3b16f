"""Compare what two wheels install, what they require, and their size."""

import posixpath
import re
from collections.abc import Iterator

from packaging.utils import canonicalize_name

from wheelbench.manifest.names import BUNDLED, DIST_INFO, is_library, loose_path, portable_path
from wheelbench.results import Finding
from wheelbench.results.metrics import BYTES
from wheelbench.results.wording import counted, some
from wheelbench.verify.checks.metadata.entry_points import command_names
from wheelbench.verify.checks.since import codes
from wheelbench.verify.checks.since.layout import (
    is_own,
    is_public,
    module_of,
    modules_of,
    with_packages,
)
from wheelbench.wheel import Wheel
from wheelbench.wheel.requirements import parse_requirement

_GROWTH, _LEAST_GROWTH = 1.5, 100_000
# Sources, notes and leftovers, which no installed package reads.
_NO_DATA = re.compile(
    r"\.(c|cc|cpp|cxx|pyx|rs|o|obj|pdb|pyc|orig|rej|bak|swp)$|~$"
    r"|^(readme|licen[cs]e|copying|notice|authors|changes|changelog|cmakelists|makefile)\b",
    re.IGNORECASE,
)
# A bundler's hash or a version, by which a file changes its name in every release.
_SERIAL = re.compile(r"(?<![a-z])[0-9a-f]{7,}|(?<=[-.])[\w-]{8}(?=\.(?:js|css))|\d+(?:\.\d+)+")


def check_files(old: Wheel, new: Wheel, label: str) -> Iterator[Finding]:
    """The new wheel installs all that the wheel of the release `label` did."""
    yield from _check_modules(old, new, label)
    yield from _check_data(old, new, label)
    scripts = {posixpath.basename(loose_path(path)) for path in new.files if "/scripts/" in path}
    for command in sorted(set(command_names(old)) - set(command_names(new)) - scripts):
        yield codes.COMMAND.at(command, f"{label} installs this command, and this wheel does not")
    yield from _check_dependencies(old, new, label)
    yield from _check_size(old, new, label)


def _check_modules(old: Wheel, new: Wheel, label: str) -> Iterator[Finding]:
    package, before, after = old.name.package, modules_of(old), modules_of(new)
    own = [name for name in before if is_own(name.split("."), package)]
    # Modules that were only renamed within their package are not counted as lost here.
    tops = {name.partition(".")[0] for name in own}
    kept = [n for n in after if n.partition(".")[0] in tops and is_own(n.split("."), package)]
    if 2 * len(kept) < len(own):
        found = f"{label} has {counted(len(own), 'module')} in {some(tops)}, this wheel {len(kept)}"
        yield codes.MOST_MODULES.at("", found)
    # A folder without __init__.py can still be imported.
    present = with_packages(after)
    for name, path in sorted(before.items()):
        if name not in present:
            check = codes.MODULE if is_public(name.split("."), package) else codes.OTHER_FILE
            yield check.at(path, f"{label} has the module {name}, and this wheel does not")


def _check_data(old: Wheel, new: Wheel, label: str) -> Iterator[Finding]:
    packages = {name.partition(".")[0] for name in modules_of(old)}
    present, earlier = set(map(loose_path, new.files)), set(map(loose_path, old.files))
    renamed = {_SERIAL.sub("*", path) for path in present - earlier}
    modules = modules_of(new)
    for path in sorted(old.files):
        place, loose = portable_path(path), loose_path(path)
        if module_of(path) or loose in present or place.startswith((DIST_INFO, BUNDLED)):
            continue
        if _SERIAL.sub("*", loose) in renamed:
            continue
        *folders, name = place.split("/")
        is_stub_package = bool(folders) and folders[0].endswith("-stubs")
        is_inside = is_stub_package or (bool(folders) and folders[0] in packages)
        is_needed = is_inside and is_public([*folders, name], old.name.package)
        if name.endswith(".pyi") and not is_stub_package:
            # A source file has types of its own, and a lost module is reported as that.
            is_needed &= not modules.get(module_of(path[:-1]) or "", ".py").endswith(".py")
        is_needed &= not (_NO_DATA.search(name) or is_library(name))
        check = codes.FILE if is_needed else codes.OTHER_FILE
        yield check.at(path, f"{label} has this file, and this wheel does not")


def _check_dependencies(old: Wheel, new: Wheel, label: str) -> Iterator[Finding]:
    for name in sorted(_required(new) - _required(old)):
        yield codes.DEPENDENCY.at(name, f"This wheel requires {name}, and {label} does not")
    for name in sorted(_extras(old) - _extras(new)):
        found = f"{label} has the extra {name}, and this wheel does not"
        yield codes.DEPENDENCY.at(f"[{name}]", found, "Keep it, empty if need be.")


def _required(wheel: Wheel) -> set[str]:
    parsed = filter(None, map(parse_requirement, wheel.requirements))
    return {canonicalize_name(each.name) for each in parsed if "extra" not in str(each.marker)}


def _extras(wheel: Wheel) -> set[str]:
    names = wheel.metadata.get_all("Provides-Extra") if wheel.metadata else ()
    return set(map(canonicalize_name, names))


def _check_size(old: Wheel, new: Wheel, label: str) -> Iterator[Finding]:
    unpacked = [sum(member.size for member in each.members) for each in (old, new)]
    for subject, (before, after) in ("It", (old.size, new.size)), ("Unpacked, it", unpacked):
        if after > max(before * _GROWTH, before + _LEAST_GROWTH):
            found = f"{subject} grew from {BYTES.show(before)} in {label} to {BYTES.show(after)}"
            yield codes.SIZE.at("", found)
            return
