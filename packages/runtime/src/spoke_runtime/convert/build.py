"""Builds a model's folder."""

import os
from collections.abc import Callable
from pathlib import Path

from .. import _folder
from .._errors import ModelError, naming
from .._terminal import say
from .opening import locate_source, open_model
from .precision import PRECISIONS, PrecisionWriter
from .sink import Sink
from .sources.convertible import Convertible
from .staging import Contents, check_replaceable, staged

_CONTENTS = Contents(
    (_folder.CARD, _folder.WEIGHTS),
    (_folder.TOKENIZER, _folder.CHAT_TEMPLATE, _folder.TOOL_TEMPLATE, *_folder.ENCODERS.values()),
    "eos_token_ids",
)


def build(
    model: str | os.PathLike[str],
    out: str | os.PathLike[str],
    precision: str | None = None,
    progress: bool = False,
) -> Path:
    """Write the folder `out`, which may be absent, empty or a built model.

    With `progress`, a bar and then the model's notes go to stderr.
    """
    if precision not in (None, *PRECISIONS):
        raise ModelError(f"the precision {precision!r} is not one of {', '.join(PRECISIONS)}")
    out = Path(out)
    with naming(out, OSError):
        check_replaceable(out, _CONTENTS)
    source = open_model(locate_source(model, progress))
    with (
        naming(out, OSError),
        staged(out, _CONTENTS) as folder,
        source.progress_bar("Building", progress),
    ):
        _write(source, folder, precision or source.precision)
    if progress:
        for note in source.notes:
            say(f"note: {note}")
    return out


def _write_weights(path: Path, lower: Callable[[Sink], None], precision: str) -> str:
    with path.open("wb") as file:
        writer = PrecisionWriter(file, precision)
        lower(writer)
        writer.finish()
    return writer.held


def _write(source: Convertible, folder: Path, precision: str) -> None:
    text, held = source.text, _write_weights(folder / _folder.WEIGHTS, source.lower, precision)
    for kind, encoder in source.encoders.items():
        # An encoder reads each weight once for many rows, so 4 bits would make it no faster.
        _write_weights(
            folder / _folder.ENCODERS[kind], encoder.lower, precision.replace("int4", "int8")
        )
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
        type=source.type,
        architecture=source.architecture,
        precision=held,
        parameters=sum(each.parameters for each in source.all_tensors()),
        bos_token_id=text.bos_token_id,
        pad_token_id=text.pad_token_id,
        eos_token_ids=text.eos_token_ids,
        special_tokens=text.special_tokens,
        search=text.search,
        notes=source.notes,
        sizes=source.sizes,
        media={kind: encoder.settings for kind, encoder in source.encoders.items()},
    )
    _folder.write_card(folder, card)
