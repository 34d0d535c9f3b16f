"""Refuse a wheel with no native code from a package that is built for a native target."""

from pathlib import Path

from wheelbench.build.binaries import member_heads
from wheelbench.errors import StepError
from wheelbench.wheel.formats import recognise

_STATIC_LIBRARY = b"!<arch>\n"


def require_native_code(wheel: Path) -> None:
    """Raise unless the wheel is for a platform and holds compiled code."""
    if wheel.name.endswith("-any.whl") or not _has_binary(wheel):
        raise no_native_code(wheel.name)


def no_native_code(wheel: str) -> StepError:
    """Return the error for such a wheel."""
    return StepError(
        f"the build gave {wheel}, but the package has to give native code. If an extension failed "
        "to compile, the log says why. If the package is pure Python, set `pure = true` in its "
        "[tool.wheelbench], and have its wheel tagged `any`."
    )


def _has_binary(wheel: Path) -> bool:
    heads = (head for _, head in member_heads(wheel))
    return any(recognise(head) or head.startswith(_STATIC_LIBRARY) for head in heads)
