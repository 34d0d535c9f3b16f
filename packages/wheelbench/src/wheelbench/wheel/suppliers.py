"""Guess from the names alone which of a wheel's requirements supplies a module."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from packaging.requirements import Requirement

# The modules of well-known projects that are not named after them.
_MODULES = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "cffi": "_cffi_backend",
    "grpcio": "grpc",
    "ipython": "IPython",
    "matplotlib": "mpl_toolkits pylab",
    "opencv": "cv2",
    "pillow": "PIL",
    "protobuf": "google",
    "pycryptodome": "Crypto",
    "pycryptodomex": "Cryptodome",
    "pygobject": "gi",
    "pyinstaller": "PyInstaller",
    "pymongo": "bson gridfs",
    "pymupdf": "fitz",
    "pyobjc": "objc AppKit Foundation Quartz Cocoa CoreFoundation",
    "pytest": "_pytest py",
    "pywin32": "pythoncom pywintypes winerror ntsecuritycon servicemanager commctrl",
    "scikitimage": "skimage",
    "scikitlearn": "sklearn",
    "setuptools": "pkg_resources distutils _distutils_hack",
}
# Other projects have these only under their own names, and they are the ones most often forgotten.
_WELL_KNOWN = frozenset(
    """
    attr click distutils importlib_metadata importlib_resources numpy packaging pandas pkg_resources
    pytest requests scipy setuptools six tomli tqdm typing_extensions yaml
    """.split()
)
# What a requirement has always brought along.
_BROUGHT = {
    "boto3": "botocore",
    "fastapi": "starlette pydantic",
    "flask": "werkzeug jinja2 click markupsafe itsdangerous",
    "httpx": "anyio httpcore",
    "huggingfacehub": "packaging tqdm typing_extensions yaml",
    "jinja2": "markupsafe",
    "pandas": "numpy dateutil",
    "pydantic": "pydantic_core typing_extensions annotated_types",
    "requests": "urllib3",
    "scipy": "numpy",
}
_SHORTEST = 3


def suppliers(module: str, requirements: "Iterable[Requirement]") -> "list[Requirement]":
    """The requirements whose names resemble a top-level module's."""
    return [each for each in requirements if _resembles(module, each.name)]


def is_well_known(module: str) -> bool:
    """Whether no requirement with an unrelated name can be what supplies it."""
    return module in _WELL_KNOWN


@lru_cache(maxsize=4096)
def squeeze(name: str) -> str:
    """Spell the names of modules and projects alike."""
    return re.sub(r"[-_.]", "", name).lower()


def _resembles(module: str, project: str) -> bool:
    plain, bare, known = _spellings(project)
    own = squeeze(module)
    if plain == own or module in known:
        return True
    if module in _WELL_KNOWN:
        return plain.removeprefix("py") == own
    return (len(own) >= _SHORTEST and own in plain) or (len(bare) >= _SHORTEST and bare in own)


@lru_cache(maxsize=1024)
def _spellings(project: str) -> tuple[str, str, list[str]]:
    """The name, the name without "python", and the modules that are known to come with it."""
    plain, first = squeeze(project), re.split(r"[-_.]", project)[0].lower()
    known = f"{_MODULES.get(plain) or _MODULES.get(first, '')} {_BROUGHT.get(plain, '')}"
    return plain, re.sub(r"^(?:python|py)|(?:python|py|binary)$", "", plain), known.split()
