"""Makes a model's folder appear whole, in place of nothing but another model."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .. import _folder
from .._errors import ModelError

_OWN = {_folder.CARD, _folder.WEIGHTS, _folder.TOKENIZER, _folder.CHAT_TEMPLATE}


def check_replaceable(out: Path) -> None:
    if not out.exists():
        return
    if not out.is_dir():
        raise ModelError(f"{out} is a file: choose a folder for the model")
    entries = list(out.iterdir())
    names = {entry.name for entry in entries}
    is_model = {_folder.CARD, _folder.WEIGHTS} <= names <= _OWN and all(map(Path.is_file, entries))
    if names and not is_model:
        example = min(names - _OWN or names)
        raise ModelError(f"{out} holds other files, such as {example}: choose an empty folder")


@contextlib.contextmanager
def staged(out: Path) -> Iterator[Path]:
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=".building-", dir=out.parent, ignore_cleanup_errors=True
    ) as scratch:
        # Unlike the scratch folder, this one has the user's usual permissions.
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        yield new
        check_replaceable(out)
        try:
            if out.exists():
                out.rename(old)
            new.rename(out)
        except BaseException:
            if old.exists() and not out.exists():
                old.rename(out)
            raise
