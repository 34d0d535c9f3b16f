"""Turn a binary's error into a warning where the wheel works in spite of it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from wheelbench.importing import IMPORT_LOCK
from wheelbench.results import Finding
from wheelbench.verify.loader import loaders_of
from wheelbench.verify.modules import extensions_of
from wheelbench.wheel import Wheel, install_location, limits, once_per_wheel
from wheelbench.wheel.reader import read_sources

if TYPE_CHECKING:
    from wheelbench.wheel.import_guards import Sources

# The first may crash Python, which no guard survives. The others are about the wheel as a whole.
_NEVER_EXCUSED = ("binary-free-threading", "binary-in-pure-wheel", "binary-unreadable")
_ARCHITECTURE_WORD = re.compile(
    r"[-_.]?(?:x86[-_]64|x86|x64|amd64|i[3-6]86|ia32|aarch64|arm64|armv\d[a-z]*|win32|win_?(?:amd|arm)?64"
    r"|ppc64(?:le)?|s390x|(?<!\d)(?:32|64)(?:-?bits?)?(?!\d))"
)


def as_warning(finding: Finding, reason: str) -> Finding:
    """The same finding, with why it fails no wheel."""
    message = f"{finding.message} This is only a warning, since {reason}."
    return replace(finding, severity="warning", message=message)


def excuse(wheel: Wheel, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Pass the findings on. Those of binaries that may be excused come last."""
    faults = []
    for finding in findings:
        is_fault = finding.severity == "error" and finding.code.startswith("binary-")
        if is_fault and finding.code not in _NEVER_EXCUSED:
            faults.append(finding)
        else:
            yield finding
    faulty = {finding.path for finding in faults}
    twins = _spare_twins(wheel, faulty) if faults else {}
    guarded = {path for path in faulty - twins.keys() if _is_guarded(wheel, path)}
    for finding in faults:
        if finding.path in twins:
            yield as_warning(finding, f"nothing links it, and {twins[finding.path]} is its twin")
        elif finding.path in guarded:
            yield as_warning(finding, "the wheel's code allows for its import to fail")
        elif finding.code == "binary-unreachable-library" and _is_idle_program(wheel, finding.path):
            yield as_warning(finding, "it is a program that no entry point names")
        else:
            yield finding


def is_mentioned(wheel: Wheel, word: str) -> bool:
    """Whether the wheel's Python code has this text."""
    wanted = word.encode(errors="replace")
    return any(wanted in text for text in _texts(wheel).values())


@once_per_wheel
def _texts(wheel: Wheel) -> dict[str, bytes]:
    if sum(source.entry.size for source in wheel.sources.values()) > limits.ALL_SOURCES_BYTES:
        return {}
    return {install_location(path)[1]: text for path, text in read_sources(wheel, wheel.sources)}


@once_per_wheel
def _guards(wheel: Wheel) -> "Sources":
    with IMPORT_LOCK:
        from wheelbench.wheel.import_guards import Sources

    return Sources(_texts(wheel), only_handlers=True)


def _is_guarded(wheel: Wheel, path: str) -> bool:
    """Whether it is, or is loaded by, only extensions whose failure the wheel's code catches."""
    modules = {each.binary.path: each.module for each in extensions_of(wheel)}
    users = {path}
    for loader in loaders_of(wheel):
        for node in (node for node in loader.nodes if node.path == path):
            everyone = loader.users_of(node)
            # A library in between is loaded by one of the others.
            users = {u.path for u in everyone if u.path in modules or len(loader.users_of(u)) == 1}
    names = (modules.get(user, "").removesuffix("/__init__").replace("/", ".") for user in users)
    return bool(users) and all(name and _guards(wheel).is_guarded(name) for name in names)


def _spare_twins(wheel: Wheel, faulty: set[str]) -> dict[str, str]:
    """Map each unlinked binary for another architecture to its twin, if that has no fault."""
    nodes = [node for loader in loaders_of(wheel) for node in loader.nodes]
    own = {node.path for node in nodes}
    working = {_ARCHITECTURE_WORD.sub("", path.lower()): path for path in sorted(own - faulty)}
    linked = {_file_name(name) for node in nodes for name in node.image.needed}
    twins = {}
    for binary in wheel.binaries:
        twin = working.get(_ARCHITECTURE_WORD.sub("", binary.path.lower()))
        if twin and binary.path not in own and any(map(binary.is_for, wheel.name.platform_tags)):
            name = _file_name(binary.path)
            if name not in linked or name == _file_name(twin):
                twins[binary.path] = twin
    return twins


def _is_idle_program(wheel: Wheel, path: str) -> bool:
    images = (image for binary in wheel.binaries if binary.path == path for image in binary.images)
    if install_location(path)[0] == "scripts" or any(each.kind != "program" for each in images):
        return False
    declared = wheel.documents.get(f"{wheel.dist_info}/entry_points.txt", b"")
    words = re.split(r"[\s=:.]+", declared.decode(errors="replace").lower())
    return _file_name(path).partition(".")[0] not in words


def _file_name(path: str) -> str:
    return path.rpartition("/")[2].lower()
