"""Builds a model's folder from a hub name, a checkpoint's folder or a GGUF file."""

import os
from pathlib import Path

from tqdm import tqdm

from .. import _folder
from .._errors import ModelError, naming
from .._terminal import say
from .checkpoint import read_checkpoint
from .design import Design, read_design
from .hub_names import hub_name
from .lowering import write_weights
from .precision import PRECISIONS
from .source import Source
from .staging import check_replaceable, staged
from .text_model import text_model


def build(
    model: str | os.PathLike[str],
    out: str | os.PathLike[str],
    precision: str = "int8",
    progress: bool = False,
) -> Path:
    """Write the folder `out`, which may be absent, empty or a built model.

    With `progress`, a bar and then the model's notes go to stderr.
    """
    if precision not in PRECISIONS:
        raise ModelError(f"the precision {precision!r} is not one of {', '.join(PRECISIONS)}")
    out = Path(out)
    with naming(out, OSError):
        check_replaceable(out)
    source = _open(model, progress)
    with naming(source.config_file):
        source = text_model(source)
        design = read_design(source.config)
    with naming(out, OSError), staged(out) as folder:
        _write(source, design, folder, precision, progress)
    if progress:
        for note in source.notes:
            say(f"note: {note}")
    return out


def _open(model: str | os.PathLike[str], progress: bool) -> Source:
    if name := hub_name(model):
        from .hub import download

        return read_checkpoint(download(name, progress))
    return read_checkpoint(Path(model))


def _write(source: Source, design: Design, folder: Path, precision: str, progress: bool) -> None:
    text, tensors = source.text, source.tensors
    total = sum(tensor.size for tensor in tensors.unused.values())
    bar = tqdm(
        desc="Building", total=total, unit="", unit_scale=True, leave=False, disable=not progress
    )
    tensors.on_take = bar.update
    with bar, (folder / _folder.WEIGHTS).open("wb") as file:
        held = write_weights(design, tensors, file, precision)
    if source.quantization or held != precision:
        origin = f" as {source.quantization}" if source.quantization else ""
        source.notes.append(f"Matrices came quantized{origin}, so the layers are {held}.")
    if text.tokenizer is None:
        source.notes.append("The source has no tokenizer, so the model takes and gives only ids.")
    else:
        text.tokenizer.save_compiled(folder / _folder.TOKENIZER)
    if text.chat_template:
        (folder / _folder.CHAT_TEMPLATE).write_bytes(text.chat_template.encode())
    if text.tool_template:
        (folder / _folder.TOOL_TEMPLATE).write_bytes(text.tool_template.encode())
    card = _folder.Card(
        type=design.type,
        architecture=design.family.architectures[0],
        precision=held,
        parameters=tensors.parameters,
        bos_token_id=text.bos_token_id,
        pad_token_id=text.pad_token_id,
        eos_token_ids=text.eos_token_ids,
        special_tokens=text.special_tokens,
        search=text.search,
        notes=source.notes,
        sizes=design.sizes,
    )
    _folder.write_card(folder, card)
