"""Checks of files that look meant as extension modules, but that Python cannot import."""

from collections.abc import Iterator

from wheelbench.results import Finding
from wheelbench.verify.checks.binary.extensions import NOT_EXTENSION, SUFFIX
from wheelbench.verify.checks.binary.platform import UNREADABLE
from wheelbench.verify.modules import extensions_of, is_named_as_extension, python_imports
from wheelbench.verify.pythons import parse_python
from wheelbench.wheel import Binary, Wheel, install_location


def check_file_names(wheel: Wheel) -> Iterator[Finding]:
    """A library that starts the module that it is named for has a name that Python imports."""
    # Other implementations have suffixes of their own.
    if any(parse_python(tag).implementation not in ("cp", "pp", "py") for tag in wheel.name.tags):
        return
    extensions = extensions_of(wheel)
    importable = {extension.name for extension in extensions}
    # mypyc's packages export PyInit___init__ beside the function that is named for them.
    importable |= {extension.module.rpartition("/")[2] for extension in extensions}
    for binary in _unlinked_libraries(wheel):
        file_name = binary.path.rpartition("/")[2]
        stem = file_name.partition(".")[0]
        for module in sorted({stem, stem.removeprefix("lib")} - importable):
            if f"PyInit_{module}" in binary.images[0].initializers:
                found = f"It exports PyInit_{module}, but `import {module}` finds no {file_name}"
                remedy = f"Name it {module}, followed by the EXT_SUFFIX of the tag's Python."
                yield SUFFIX.at(binary.path, found, remedy)


def check_kinds(wheel: Wheel) -> Iterator[Finding]:
    """An extension is a shared library, not a program or an object file."""
    for extension in extensions_of(wheel):
        binary = extension.binary
        image = binary.images[0]
        # An ELF library may name an interpreter too, and then passes for a program.
        kind = "library" if image.interpreter and image.initializers else image.kind
        # A .NET assembly, which is of no kind here, may hold native code too.
        is_wrong = kind == "program" or (kind == "other" and not image.may_be_data)
        # Files of debug symbols keep their binary's name, in folders such as NAME.dSYM.
        if is_wrong and "." not in extension.module:
            found = "It is named as an extension, but is no shared library"
            yield UNREADABLE.at(binary.path, found, "Link it as a shared library.")


def check_plain_names(wheel: Wheel) -> Iterator[Finding]:
    """A plain NAME.so is either a module that Python can start, or a library."""
    for path, member in wheel.files.items():
        if not member.size and _is_plain(path):
            yield NOT_EXTENSION.at(path, "It is empty", "Build it again.")
    # Python 2 calls initNAME, which the reader does not collect.
    if any(parse_python(tag).version < (3,) for tag in wheel.name.tags):
        return
    for binary in _unlinked_libraries(wheel):
        image = binary.images[0]
        is_module = _is_plain(binary.path) and not binary.path.rpartition("/")[2].startswith("lib")
        if is_module and python_imports(image) and not image.initializers:
            found = "It uses Python's symbols, but exports no PyInit function, and nothing links it"
            remedy = "If it is a module, export the function. If not, name it as a library."
            yield NOT_EXTENSION.at(binary.path, found, remedy)


def _is_plain(path: str) -> bool:
    is_site = path.endswith(".so") and install_location(path)[0] == "site"
    return is_site and not is_named_as_extension(path)


def _unlinked_libraries(wheel: Wheel) -> Iterator[Binary]:
    needed = (name for binary in wheel.binaries for name in binary.needed)
    linked = {name.rpartition("/")[2].lower() for name in needed}
    platforms = wheel.name.platform_tags
    for binary in wheel.binaries:
        images = [image for platform in platforms for image in binary.images_for(platform)]
        if images and images[0].kind == "library" and install_location(binary.path)[0] == "site":
            names = {name.rpartition("/")[2].lower() for name in (binary.path, images[0].soname)}
            if names.isdisjoint(linked):
                yield binary
