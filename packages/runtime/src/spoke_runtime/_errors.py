"""The exceptions of this package."""

import contextlib
import os
from collections.abc import Iterator


class ModelError(ValueError):
    """A model's files cannot be used. The message names the file and the cause."""


def require_type(value: object, kind: type, name: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be of the type {kind.__name__}, not {type(value).__name__}")


@contextlib.contextmanager
def naming(file: str | os.PathLike[str], *kinds: type[Exception]) -> Iterator[None]:
    """Blame a file for a `ValueError`, or for an exception of the other kinds."""
    blamed: tuple[type[Exception], ...] = (ValueError, RecursionError, *kinds)
    try:
        yield
    except ModelError:
        raise
    except blamed as error:
        raise ModelError(f"{os.fspath(file)}: {error}") from error


@contextlib.contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Have a failed import say what to install."""
    try:
        yield
    except ImportError as error:
        message = f'{purpose} needs {error.name}: pip install "spoke-runtime[{extra}]"'
        raise ImportError(message, name=error.name) from error
