"""Downloads the files of a checkpoint that the builder reads, and no others."""

import contextlib
import glob
from collections.abc import Iterator
from pathlib import Path

from huggingface_hub import errors, snapshot_download
from huggingface_hub.utils.tqdm import (
    are_progress_bars_disabled,
    disable_progress_bars,
    enable_progress_bars,
)

from .._errors import ModelError
from .checkpoint import CONFIG
from .safetensors_file import INDEX, shard_names
from .text_files import FILES, OTHER_TOKENIZERS


def latest_revision(name: str) -> str:
    """Without a network, this is the latest that was downloaded."""
    return _fetch(name, None, [CONFIG], progress=False).name


def download(name: str, progress: bool) -> Path:
    folder = _fetch(name, None, [CONFIG], progress=False)
    if not (folder / CONFIG).is_file():
        raise ModelError(f"{name} has no {CONFIG}. If it has GGUF files, download one and name it")
    _fetch(name, folder.name, [*FILES, INDEX], progress=False)
    others = () if (folder / "tokenizer.json").is_file() else OTHER_TOKENIZERS
    return _fetch(name, folder.name, [*shard_names(folder), *others], progress)


def _fetch(name: str, revision: str | None, files: list[str], progress: bool) -> Path:
    patterns = [glob.escape(file) for file in files]
    try:
        with _bars(progress):
            return Path(snapshot_download(name, revision=revision, allow_patterns=patterns))
    except errors.GatedRepoError as error:
        raise ModelError(
            f"{name} is gated: accept its terms on huggingface.co, and set HF_TOKEN"
        ) from error
    except errors.RepositoryNotFoundError as error:
        raise ModelError(f"{name} is not a path, nor a public model on the hub") from error
    # The errors of the hub's HTTP library, which differs by version, come through as they are.
    except Exception as error:
        raise ModelError(f"{name} is not a path, and cannot be downloaded: {error}") from error


@contextlib.contextmanager
def _bars(shown: bool) -> Iterator[None]:
    hides = not shown and not are_progress_bars_disabled()
    if hides:
        disable_progress_bars()
    try:
        yield
    finally:
        if hides:
            enable_progress_bars()
