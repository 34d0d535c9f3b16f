"""Builds a model's folder from a hub name, a checkpoint's folder or a GGUF file."""

import os
from pathlib import Path

from .. import _folder
from .._errors import ModelError, naming
from .checkpoint import read_checkpoint
from .hub_names import hub_name
from .lowering import write_weights
from .precision import PRECISIONS
from .source import Source
from .staging import check_replaceable, staged


def build(
    model: str | os.PathLike[str],
    out: str | os.PathLike[str],
    precision: str = "int8",
    progress: bool = False,
) -> Path:
    """Write the folder `out`, which may be absent, empty or a built model."""
    if precision not in PRECISIONS:
        raise ModelError(f"the precision {precision!r} is not one of {', '.join(PRECISIONS)}")
    out = Path(out)
    with naming(out, OSError):
        check_replaceable(out)
    source = _open(model, progress)
    with naming(out, OSError), staged(out) as folder:
        _write(source, folder, precision, progress)
    return out


def _open(model: str | os.PathLike[str], progress: bool) -> Source:
    if name := hub_name(model):
        from .hub import download

        return read_checkpoint(download(name, progress))
    return read_checkpoint(Path(model))


def _write(source: Source, folder: Path, precision: str, progress: bool) -> None:
    text = source.text
    with (folder / _folder.WEIGHTS).open("wb") as file:
        sizes = write_weights(source, file, precision)
    if text.tokenizer is None:
        source.notes.append("The source has no tokenizer, so the model takes and gives only ids.")
    else:
        text.tokenizer.save_compiled(folder / _folder.TOKENIZER)
    if text.chat_template:
        (folder / _folder.CHAT_TEMPLATE).write_bytes(text.chat_template.encode())
    card = _folder.Card(
        type="llama",
        architecture="LlamaForCausalLM",
        precision=precision,
        parameters=source.tensors.parameters,
        bos_token_id=text.bos_token_id,
        pad_token_id=text.pad_token_id,
        eos_token_ids=text.eos_token_ids,
        special_tokens=text.special_tokens,
        search=text.search,
        notes=source.notes,
        sizes=sizes,
    )
    _folder.write_card(folder, card)
