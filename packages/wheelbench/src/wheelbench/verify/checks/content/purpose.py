"""Checks that a wheel holds what its metadata promises: something to install, and types."""

import re
from collections.abc import Iterator

from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.results.wording import some
from wheelbench.verify.checks.metadata.requirements import dependency_names
from wheelbench.wheel import Headers, Wheel

EMPTY = Check.error(
    "content-empty",
    "The wheel installs no code or data, and is no metapackage.",
    "Tell the build backend where the packages are. A metapackage says so in its summary.",
)
UNTYPED = Check.error(
    "content-untyped",
    "The classifier `Typing :: Typed` promises types, and there is no py.typed and no stub.",
    "Ship an empty file py.typed in the package, or remove the classifier.",
)

_PAPERWORK = re.compile(
    r"(?:.*/)?(?:py\.typed|\.git\w+|(?:readme|licen[cs]e|copying|notice|changelog|authors)"
    r"(?:\.(?:md|rst|txt))?|pyproject\.toml)",
    re.IGNORECASE,
)
_EMPTY_ON_PURPOSE = re.compile(
    r"\b(?:meta[- ]?(?:package|distribution)|dummy|placeholder|place holder|reserved?|renamed"
    r"|alias|transitional|deprecated|obsolete|superseded|typo-?squat\w*|empty|bundle|instead)\b",
    re.IGNORECASE,
)
# Further on, a long description uses those words for other things.
_OPENING = 400


def check_empty(wheel: Wheel) -> Iterator[Finding]:
    """The wheel installs something, or is meant only to bring other packages."""
    installed = (path for path in wheel.files if ".dist-info/" not in path)
    if wheel.metadata is None or not all(map(_PAPERWORK.fullmatch, installed)):
        return
    description = wheel.metadata.body or wheel.metadata.get("Description") or ""
    if _EMPTY_ON_PURPOSE.search(f"{wheel.metadata.get('Summary')} {description[:_OPENING]}"):
        return
    required = dependency_names(wheel, for_development=False)
    if not required:
        yield EMPTY.at("", "It has no code, no data and no requirement")
    elif module := _promised_module(wheel.name.package, wheel.metadata, description, required):
        found = f"It has no code, though it speaks of importing {module}, and requires only"
        yield EMPTY.at("", f"{found} {some(required)}")


def _promised_module(package: str, metadata: Headers, description: str, required: set[str]) -> str:
    """Name a module of the project's own that its metadata shows, and no requirement may have."""
    words = [word for word in package.split("-") if word not in ("py", "python")] or [package]
    if any(words[0] in name for name in required):
        return ""
    own = "[._]?".join(map(re.escape, words))
    shown = re.search(rf"^[ >]*+(?:from|import) ({own})\b", description, re.I | re.MULTILINE)
    return shown[1] if shown else (metadata.get("Import-Name") or "").partition(";")[0]


def check_typed(wheel: Wheel) -> Iterator[Finding]:
    """A wheel that is classified as typed has what type checkers look for."""
    if not wheel.metadata or "Typing :: Typed" not in wheel.metadata.get_all("Classifier"):
        return
    if any(f"/{path}".endswith(("/py.typed", ".pyi")) for path in wheel.files):
        return
    # A lone module has no folder for the marker, and a metapackage has nothing to mark.
    packages = (path for path in wheel.files if path.endswith("/__init__.py"))
    if package := min(packages, key=len, default="").removesuffix("__init__.py"):
        yield UNTYPED.at(package, "It has no py.typed, so type checkers ignore its types")
