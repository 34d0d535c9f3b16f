"""Checks of what a system asks of a binary before it maps or starts it."""

import re
from collections.abc import Iterator

from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.verify.loader import loaders_of
from wheelbench.verify.modules import extensions_of
from wheelbench.wheel import Wheel

EXECUTABLE_STACK = Check.error(
    "binary-executable-stack",
    "A library asks for an executable stack, which glibc 2.41 and SELinux refuse to load.",
    "Link with -Wl,-z,noexecstack, or give each assembly file a .note.GNU-stack section.",
)
PAGE_SIZE = Check.error(
    "binary-page-size",
    "A binary cannot be loaded by the kernels of its architecture that have 64 KiB pages.",
    "Link with -Wl,-z,max-page-size=65536, and repair with a current patchelf.",
)
NOT_EXECUTABLE = Check.error(
    "binary-not-executable",
    "A program has no execute bit in the archive, so it is installed without one.",
    "Give it the mode 755 before the wheel is packed.",
)
SIGNATURE = Check.error(
    "binary-signature",
    "An arm64 binary has no valid code signature, and macOS loads none without.",
    "Run `codesign --force --sign -` on it after the last tool that changes it.",
)

# Such programs are for other programs to read.
_SPECIMEN = re.compile(r"(?:^|/)(?:tests?|testdata|test_data|fixtures)/|\.(?:debug|dbg)$|\.so\b")


def check_stacks(wheel: Wheel) -> Iterator[Finding]:
    """No library that Python may open asks for an executable stack. Programs may have one."""
    for loader in loaders_of(wheel):
        for node in loader.nodes if loader.platform.family.refuses_executable_stack else ():
            if node.image.has_executable_stack and node.image.kind == "library":
                users = loader.users_of(node) - {node}
                if not users or any(user.image.kind == "library" for user in users):
                    yield EXECUTABLE_STACK.at(node.path, "It asks for an executable stack")


def check_page_sizes(wheel: Wheel) -> Iterator[Finding]:
    """Segments can be mapped with the largest pages that the platform's kernels use."""
    for loader in loaders_of(wheel):
        needed = loader.platform.largest_page
        for node in loader.nodes:
            if node.image.largest_page < needed:
                found = f"A segment's offset and address differ within a page of {needed >> 10} KiB"
                yield PAGE_SIZE.at(node.path, found)


def check_execute_bits(wheel: Wheel) -> Iterator[Finding]:
    """Programs are executable, on the systems whose files have modes."""
    modules = {extension.binary.path for extension in extensions_of(wheel)}
    for loader in loaders_of(wheel):
        for node in loader.nodes if loader.platform.family.has_execute_bits else ():
            if node.image.kind == "program" and node.path in wheel.files:
                mode = wheel.files[node.path].mode & 0o777
                if not (mode & 0o111 or node.path in modules or _SPECIMEN.search(node.path)):
                    yield NOT_EXECUTABLE.at(node.path, f"It is a program with the mode {mode:03o}")


def check_signatures(wheel: Wheel) -> Iterator[Finding]:
    """Each image that has to be signed is, and has not changed since."""
    for loader in loaders_of(wheel):
        for node in loader.nodes:
            if problem := node.image.signature_problem:
                yield SIGNATURE.at(node.path, f"It is for {loader.architecture}, and {problem}")
