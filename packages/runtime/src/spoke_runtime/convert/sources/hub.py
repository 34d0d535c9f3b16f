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

from ..._errors import ModelError, naming
from ..._folder import read_object
from ..families.design import read_design
from ..tensors import Tensors
from .checkpoint import CONFIG
from .packing import FILES as PACKING_FILES
from .packing import read_packing
from .safetensors_file import INDEX, shard_names
from .source import Source, Text
from .text_files import FILES, OTHER_TOKENIZERS
from .text_model import text_model


def latest_revision(name: str) -> str:
    """Without a network, this is the latest that was downloaded."""
    return _fetch(name, None, [CONFIG], progress=False).name


def download(name: str, progress: bool) -> Path:
    folder = _fetch(name, None, [CONFIG], progress=False)
    if not (folder / CONFIG).is_file():
        raise ModelError(f"{name} has no {CONFIG}. If it has GGUF files, download one and name it")
    revision = folder.name
    _fetch(name, revision, [*FILES, *PACKING_FILES, INDEX], progress=False)
    is_packed = _check_settings(folder / CONFIG)
    others = () if (folder / "tokenizer.json").is_file() else OTHER_TOKENIZERS
    _fetch(name, revision, [*map(glob.escape, shard_names(folder)), *others], progress)
    if is_packed and not any(folder.glob("*.safetensors")):
        # Quantizers name the one file after their settings.
        _fetch(name, revision, ["*.safetensors"], progress)
    if not any(folder.glob("*.safetensors")):
        raise ModelError(
            f"{name} has no safetensors weights. If it has GGUF files, download one and name it. "
            "Pickled weights (.bin, .pth) are not read, as they can run code"
        )
    return folder


def _check_settings(config_file: Path) -> bool:
    """Refuse what cannot be built before its weights are fetched. Return whether it is packed."""
    config = read_object(config_file)
    packing = read_packing(config_file, config)
    if packing is not None:
        config.pop("quantization_config", None)
    text = Text(None, None, None, None, [], {})
    bare = Source(config_file, config, Tensors(config_file.parent, {}), text, [])
    with naming(config_file):
        read_design(text_model(bare).config)
    return packing is not None


def _fetch(name: str, revision: str | None, patterns: list[str], progress: bool) -> Path:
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
