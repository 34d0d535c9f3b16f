"""Checks of extension modules against the Python and ABI tags."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

from wheelbench.platforms import PlatformTag, parse_tag
from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.results.wording import some
from wheelbench.verify.modules import Extension, extensions_of, python_imports
from wheelbench.verify.pythons import Python, parse_python
from wheelbench.wheel import Binary, Image, Wheel, once_per_wheel

SUFFIX = Check.error(
    "binary-suffix",
    "The tag's Python does not import an extension with this file name.",
    "Build with the Python that the tag names, in a clean folder.",
)
SPARE_EXTENSION = Check.warning(
    "binary-spare-extension",
    "An extension is for another Python, or its tag promises more Pythons than it serves.",
    "Ship one build of each extension, under its own Python's tag.",
)
INIT_SYMBOL = Check.error(
    "binary-init-symbol",
    "An extension does not export the function that Python calls to import it.",
    "Give the module the same name in its source and in its file name, and export it.",
)
NOT_EXTENSION = Check.warning(
    "binary-not-extension",
    "A file is named as an extension, but is empty or starts no module.",
    "If ctypes or cffi loads it, name it as a plain library.",
)
ABI3 = Check.error(
    "binary-abi3",
    "An abi3 binary imports a symbol outside the stable ABI of the tag's Python.",
    "Compile with Py_LIMITED_API set to the tag's version, or change the tag.",
)
FREE_THREADING = Check.error(
    "binary-free-threading",
    "An extension and its tag disagree on whether Python has the GIL.",
    "Build with the tag's Python. On Windows, free threading also needs Py_GIL_DISABLED.",
)
PYTHON_LIBRARY = Check.error(
    "binary-python-library",
    "A binary links to a Python library that the tag's Python lacks, or a .pyd links to none.",
    "On Windows, link to the tag's DLL (python3.dll for abi3). Elsewhere, link to none.",
)

PYTHON_LIBRARY_NAME = re.compile(
    r"(?:lib)?(?:python|pypy)\d[\d.]*t?(?:_d|-c)?\.dll"
    r"|(?:.*/)?lib(?:python|pypy)\d[\d.]*[dmtu]*(?:-c)?\.(?:so[\d.]*|dylib)"
    r"|.*/Python[3T]?\.framework/(?:.*/)?Python[3T]?",
    re.IGNORECASE,
)
# The inline Py_DECREF calls these without the GIL, and _Py_Dealloc with it.
_FREE_THREADED_SYMBOLS = {"_Py_DecRefShared", "_Py_MergeZeroLocalRefcount"}


def check_suffixes(wheel: Wheel) -> Iterator[Finding]:
    """Each tag's Python imports some build of each module."""
    modules: dict[str, list[Extension]] = defaultdict(list)
    for extension in extensions_of(wheel):
        modules[extension.module].append(extension)
    targets = _targets(wheel)
    for builds in modules.values():
        used = set()
        failures = []
        for python, platform in targets:
            importable = [build for build in builds if _can_import(python, platform, build)]
            used |= {build.binary.path for build in importable}
            if not importable:
                failures += [_suffix_finding(python, platform, build) for build in builds]
        yield from failures
        for build in builds if targets and not failures else ():
            if build.binary.path not in used:
                found = "No Python that the tags name imports this build of the module"
                yield SPARE_EXTENSION.at(build.binary.path, found)


def check_generic_tags(wheel: Wheel) -> Iterator[Finding]:
    """A tag for every Python 3 is not put on an extension for one of them."""
    pythons = {parse_python(tag) for tag in wheel.name.tags if tag.platform != "any"}
    if not any(python.implementation == "py" for python in pythons):
        return
    modules: dict[str, list[Extension]] = defaultdict(list)
    for extension in extensions_of(wheel):
        if extension.binary.images[0].initializers:
            modules[extension.module].append(extension)
    for first, *others in modules.values():
        tied = [name for name in first.binary.needed if re.match(r"python3\d", name.lower())]
        if not others and (tied or first.marker.startswith(("cp", "pypy"))):
            found = f"It is for one Python ({first.marker or tied[0]}), and the tag for any"
            yield SUFFIX.at(first.binary.path, found)
        else:
            found = "It is an extension module, but the tag names no ABI"
            yield SPARE_EXTENSION.at(first.binary.path, found)


def check_initializers(wheel: Wheel) -> Iterator[Finding]:
    """Each extension exports the function that is named for it."""
    oldest = min(parse_python(tag).version for tag in wheel.name.tags)
    # Python 2 calls initNAME, which the reader does not collect.
    if all(parse_python(tag).version < (3,) for tag in wheel.name.tags):
        return
    for extension in extensions_of(wheel):
        path = extension.binary.path
        classic, modern = _initializer_names(extension.name)
        accepted = {classic, modern} if oldest >= (3, 15) else {classic}
        for image in extension.binary.images:
            if accepted & image.initializers:
                continue
            if image.initializers or python_imports(image):
                others = f", only {some(image.initializers)}" if image.initializers else ""
                yield INIT_SYMBOL.at(path, f"It exports no {classic}{others}")
            else:
                found = f"It exports no {classic}, and imports nothing from Python"
                yield NOT_EXTENSION.at(path, found)


def check_stable_abi(wheel: Wheel) -> Iterator[Finding]:
    """Under abi3, binaries import only what the stable ABI had in the tag's version."""
    supplied = {name for b in wheel.binaries for image in b.images for name in image.exports}
    for python, platform, binary, image in _loads(wheel):
        if not python.is_stable or image.kind != "library":
            continue
        stable = _stable_abi(platform.family.lacks_features)
        imports = python_imports(image) - supplied
        if outside := imports - stable.keys():
            yield ABI3.at(binary.path, f"It imports {some(outside)}, which the stable ABI lacks")
        if later := {name for name in imports - outside if stable[name] > python.version}:
            newest = max(stable[name] for name in later)
            found = (
                f"It imports {some(later)}, which need the stable ABI of {newest[0]}.{newest[1]}, "
                f"and the tag says {'.'.join(map(str, python.version))}"
            )
            yield ABI3.at(binary.path, found)


def check_free_threading(wheel: Wheel) -> Iterator[Finding]:
    """Binaries count references as their tag's Python does."""
    for python, _, binary, image in _loads(wheel):
        if python.implementation != "cp" or python.abi == "none":
            continue
        shared = image.imports & _FREE_THREADED_SYMBOLS
        if shared and not python.is_free_threaded:
            found = f"It imports {some(shared)}, which {python.abi} lacks: it has the GIL"
            yield FREE_THREADING.at(binary.path, found)
        elif python.is_free_threaded and "_Py_Dealloc" in image.imports and not shared:
            found = f"It counts references as if Python had the GIL, which {python.abi} has not"
            yield FREE_THREADING.at(binary.path, found)


def check_python_libraries(wheel: Wheel) -> Iterator[Finding]:
    """Binaries link to their tag's DLL on Windows, and to no Python library elsewhere."""
    bundled = {binary.path.rpartition("/")[2].lower() for binary in wheel.binaries}
    for python, platform, binary, image in _loads(wheel):
        for library in filter(PYTHON_LIBRARY_NAME.fullmatch, image.needed):
            if library.rpartition("/")[2].lower() in bundled:
                continue
            if platform.family.python_library == "required":
                yield from _check_python_dll(python, binary.path, library)
            elif platform.family.python_library == "forbidden":
                found = f"It links to {library}, which many installations of Python lack"
                yield PYTHON_LIBRARY.at(binary.path, found)


@once_per_wheel
def python_images(wheel: Wheel) -> dict[Image, set[Python]]:
    """The Pythons that may load each image."""
    pythons = defaultdict(set)
    for python, _, _, image in _loads(wheel):
        pythons[image].add(python)
    return pythons


def _check_python_dll(python: Python, path: str, library: str) -> Iterator[Finding]:
    if python.implementation != "cp":
        return
    allowed = [] if python.is_stable else [f"python{python.digits}.dll"]
    if not python.is_free_threaded:
        allowed.append("python3.dll")
    if python.is_free_threaded or python.version >= (3, 15):
        allowed.append("python3t.dll")
    if library.lower() not in allowed:
        is_threading = library.lower().endswith("t.dll") != python.is_free_threaded
        check = FREE_THREADING if is_threading else PYTHON_LIBRARY
        yield check.at(path, f"It links to {library}, and the tag's Python has {allowed[0]}")


def _targets(wheel: Wheel) -> list[tuple[Python, PlatformTag]]:
    """The pairs that the tags name, apart from those for any Python or an unknown platform."""
    pairs = {}
    for tag in wheel.name.tags:
        python, platform = parse_python(tag), parse_tag(tag.platform)
        if platform.family.format and python.implementation != "py":
            pairs[python, platform.family, platform.architectures] = (python, platform)
    return list(pairs.values())


def _loads(wheel: Wheel) -> Iterator[tuple[Python, PlatformTag, Binary, Image]]:
    """Pair each tag with the images that its Python may load."""
    extensions = {extension.binary.path: extension for extension in extensions_of(wheel)}
    targets = _targets(wheel) or [
        (parse_python(tag), parse_tag(tag.platform)) for tag in wheel.name.tags
    ]
    for python, platform in targets:
        for binary in wheel.binaries:
            extension = extensions.get(binary.path)
            if extension is None or _can_import(python, platform, extension):
                yield from ((python, platform, binary, i) for i in binary.images_for(platform))


def _can_import(python: Python, platform: PlatformTag, extension: Extension) -> bool:
    ending = platform.family.extension_ending
    return extension.ending == ending and python.imports(extension.marker, platform)


def _suffix_finding(python: Python, platform: PlatformTag, build: Extension) -> Finding:
    suffix = f".{build.marker}.{build.ending}" if build.marker else f".{build.ending}"
    is_threaded = re.match(r"(?:cpython-|cp|abi)\d+t", build.marker) is not None
    is_threading = bool(build.marker) and is_threaded != python.is_free_threaded
    version = "".join(map(str, python.version))
    tag = f"{python.implementation}{version}-{python.abi}-{platform.text}"
    found = f"Its name ends {suffix}, which not every Python under the tag {tag} imports"
    if python.is_exact:
        found = f"Its name ends {suffix}, which Python under the tag {tag} does not import"
    check = FREE_THREADING if is_threading else SUFFIX
    return check.at(build.binary.path, found)


def _initializer_names(module: str) -> tuple[str, str]:
    encoded = module if module.isascii() else module.encode("punycode").decode()
    tail = ("_" if module.isascii() else "U_") + encoded.replace("-", "_")
    return f"PyInit{tail}", f"PyModExport{tail}"


@cache
def _stable_abi(lacks_features: tuple[str, ...]) -> Mapping[str, tuple[int, int]]:
    """The version in which each symbol became stable."""
    import abi3info  # type: ignore[import-untyped, unused-ignore]

    items = [*abi3info.FUNCTIONS.values(), *abi3info.DATAS.values()]
    return {
        item.symbol.name: (item.added.major, item.added.minor)
        for item in items
        if item.ifdef is None or item.ifdef.name not in lacks_features
    }
