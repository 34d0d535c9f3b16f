"""The exceptions and the warning of this package."""

import contextlib
import os
from collections.abc import Iterator


class TokenizerFileError(ValueError):
    """A tokenizer file cannot be loaded. The message names the file and the cause."""


class UnsupportedFeatureError(TokenizerFileError):
    """A tokenizer file asks for something that this package does not do."""


class ConversionWarning(UserWarning):
    """The format that a tokenizer is saved in does not give the same ids for every text."""


@contextlib.contextmanager
def naming(source: str | os.PathLike[str]) -> Iterator[None]:
    """Turn whatever is wrong with a file's content into an error that names the file."""
    try:
        yield
    except KeyError as error:
        raise TokenizerFileError(f"{os.fspath(source)}: {error} is missing") from error
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        kind = type(error) if isinstance(error, TokenizerFileError) else TokenizerFileError
        raise kind(f"{os.fspath(source)}: {error}") from error
