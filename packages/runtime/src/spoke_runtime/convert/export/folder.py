"""Writes the folder: the graph, its data, genai_config.json and the tokenizer's files."""

import json
import os
from pathlib import Path
from typing import Any

from ... import _folder
from ..._errors import ModelError, naming, needing_extra
from ..._terminal import say
from ..opening import locate_source, open_model
from ..sources.convertible import Convertible
from ..sources.source import Text
from ..staging import Contents, check_replaceable, staged

with needing_extra("onnx", "writing ONNX"):
    from .decoder import context_of, write_decoder
    from .weights import DATA, OnnxWeights

_GRAPH = "model.onnx"
# It tells our folders, which may be replaced, from those of onnxruntime-genai's builder.
_RECORD = "export.json"
_CONTENTS = Contents(
    (_folder.GENAI_CONFIG, _GRAPH, DATA, _RECORD),
    ("tokenizer.json", "tokenizer_config.json", _folder.CHAT_TEMPLATE),
    "model",
)
# onnxruntime-genai 0.12 knows these by name, and any other text model as a "decoder".
_TYPES = """
    chatglm gemma gemma2 gemma3_text granite llama mistral nemotron olmo phi phi3 phi3small
    phimoe qwen2 qwen3
""".split()
_SEARCH = """
    do_sample length_penalty min_length no_repeat_ngram_size num_beams repetition_penalty
    temperature top_k top_p
""".split()


def export(model: str | os.PathLike[str], out: Path, precision: str, progress: bool) -> Path:
    if precision not in ("int4", "fp32"):
        raise ModelError(f"the precision {precision!r} is neither int4 nor fp32")
    with naming(out, OSError):
        check_replaceable(out, _CONTENTS)
    path = locate_source(model, progress)
    if out.exists() and out.samefile(path):
        raise ModelError(f"{out} is the model itself: choose another folder")
    source = open_model(path)
    if source.type == "whisper":
        raise ModelError(f"{path}: only text models are exported, and this is Whisper")
    if source.encoders:
        source.notes.append("Only the text model is exported.")
        source.encoders.clear()
    if source.text.tool_template:
        source.notes.append("The chat template for tools is left out.")
    if not _ends(source):
        raise ModelError(f"{path}: it names no token that ends a text, as onnxruntime-genai needs")
    with naming(out, OSError), staged(out, _CONTENTS) as folder:
        with source.progress_bar("Exporting", progress), (folder / DATA).open("wb") as file:
            weights = OnnxWeights(file, precision)
            source.lower(weights)
            with naming(path):
                (folder / _GRAPH).write_bytes(write_decoder(weights).SerializeToString())
        _write_json(folder / _folder.GENAI_CONFIG, _config(source, context_of(weights)))
        _write_tokenizer(folder, source.text, path / "tokenizer_config.json")
        _write_json(folder / _RECORD, {"precision": precision, "notes": source.notes})
    for note in source.notes if progress else ():
        say(f"note: {note}")
    return out


def _ends(source: Convertible) -> list[int]:
    return [id for id in source.text.eos_token_ids if id < source.sizes["vocabulary"]]


def _config(source: Convertible, context: int) -> dict[str, Any]:
    text, sizes = source.text, source.sizes
    if context < sizes["context"]:
        source.notes.append(f"ONNX has no dynamic RoPE, so the context is the trained {context}.")
    if left := [name for name in text.search if name not in (*_SEARCH, "max_length")]:
        source.notes.append(f"These search options are left out: {', '.join(left)}.")
    ends = _ends(source)
    decoder = {
        "filename": _GRAPH,
        "head_size": sizes["head_width"],
        "hidden_size": sizes["width"],
        "num_attention_heads": sizes["heads"],
        "num_hidden_layers": sizes["layers"],
        "num_key_value_heads": sizes["kv_heads"],
        "session_options": {"provider_options": []},
    }
    model = {
        "type": source.type if source.type in _TYPES else "decoder",
        "bos_token_id": ends[0] if text.bos_token_id is None else text.bos_token_id,
        "eos_token_id": ends,
        "pad_token_id": ends[0] if text.pad_token_id is None else text.pad_token_id,
        "context_length": context,
        "vocab_size": sizes["vocabulary"],
        "decoder": decoder,
    }
    search = {name: value for name, value in text.search.items() if name in _SEARCH}
    return {
        "model": model,
        "search": search | {"max_length": context, "past_present_share_buffer": True},
    }


def _write_tokenizer(folder: Path, text: Text, settings: Path) -> None:
    if text.tokenizer is None:
        return
    text.tokenizer.save(folder / "tokenizer.json")
    given = _folder.read_object(settings) if settings.is_file() else {}
    # onnxruntime-genai knows few classes, and with this one it goes by tokenizer.json.
    document = given | text.special_tokens | {"tokenizer_class": "PreTrainedTokenizerFast"}
    if text.chat_template:
        document["chat_template"] = text.chat_template
        (folder / _folder.CHAT_TEMPLATE).write_bytes(text.chat_template.encode())
    _write_json(folder / "tokenizer_config.json", document)


def _write_json(path: Path, document: dict[str, Any]) -> None:
    path.write_text(json.dumps(document, indent=2) + "\n", encoding="ascii")
