"""Find the DLLs that a wheel takes from the test machine, and a user's Windows does not have.

They cannot be hidden from the tests: conda-forge's Python has loaded its zlib.dll before any runs.
"""

import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from wheelbench.errors import StepError
from wheelbench.wheel import UnreadableError, read_wheel

# What wine or a developer's machine has, and Windows leaves to redistributables and drivers.
_NOT_OF_WINDOWS = re.compile(
    r"(?:(?:msvc[pmr]|concrt|vcomp|vccorlib|vcamp|mfc|atl)(?:[7-9]\d|1\d\d)\w*|vcomp"
    r"|vcruntime140(?:d|_1d|_threads)|ucrtbased|libomp140\.\w+|d3dx\w+|d3dcompiler_(?:3\d|4[0-6])"
    r"|xaudio2_[0-7]|xinput1_[1-3]|x3daudio\w+|xactengine\w+|xapofx\w+"
    r"|openal32|opencl|vulkan-1|wpcap|zlib1)\.dll"
)
# What lies beside python.org's python.exe, or is a part of Windows that conda-forge repeats.
_OF_EVERY_PYTHON = re.compile(
    r"(?:python3\d*t?|(?:lib)?pypy[\w.-]+|vcruntime140(?:_1)?|ucrtbase|api-ms-win-[\w-]+"
    r"|icu(?:in|uc)?)\.dll"
)


def missing_libraries(
    wheel: Path, of_dependencies: Collection[str], of_python: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Yield the path of each binary that needs such a DLL, with its name. Names are lowercase."""

    try:
        facts = read_wheel(wheel)
    except UnreadableError as error:
        raise StepError(f"{wheel} cannot be read: {error}") from error
    shipped = {path.lower() for path in facts.files}
    shipped_names = set(map(posixpath.basename, shipped))
    widens_search = any(member.finds_dlls for member in facts.members)
    for binary in facts.binaries:
        path = binary.path.lower()
        # A library's own needs are looked for beside whatever loads it.
        looks_around = widens_search or path.endswith(".dll")
        for name in sorted({name.lower() for image in binary.images for name in image.needed}):
            is_beside = posixpath.join(posixpath.dirname(path), name) in shipped
            if is_beside or (looks_around and name in shipped_names) or name in of_dependencies:
                continue
            is_borrowed = name in of_python and not _OF_EVERY_PYTHON.fullmatch(name)
            if is_borrowed or _NOT_OF_WINDOWS.fullmatch(name):
                yield binary.path, name
