"""Opens a folder from onnxruntime-genai's builder."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import onnx

from .... import _folder
from ...._errors import naming
from ...settings import Settings
from ...sink import Sink
from ...tensors import Tensor, Tensors
from ..convertible import Convertible
from ..generation_config import known_options
from ..search_defaults import usable_search
from ..text_files import read_text
from .constants import file_within
from .decoder import read_decoder
from .entries import Entries
from .graph import Graph

_ROLES = "input_ids", "attention_mask", "position_ids", "logits"
_SIZES = """
    vocabulary context layers width inner_width heads kv_heads head_width experts active_experts
""".split()
_QUANTIZED = {"DequantizeLinear", "GatherBlockQuantized", "MatMulNBits", "QMoE"}


def read_onnx(folder: Path) -> Convertible:
    file = folder / _folder.GENAI_CONFIG
    with naming(file):
        whole = Settings(_folder.read_object(file))
        model = Settings(whole.section("model"))
        decoder = Settings(model.section("decoder"))
        model.require(dict.fromkeys(["embedding", "encoder", "speech", "vision"], False))
        decoder.require({"pipeline": False})
        given = decoder.section("inputs") | decoder.section("outputs")
        names = {role: str(given.get(role, role)) for role in _ROLES}
        context, search = model.whole("context_length", least=4), whole.section("search")
        graph = Graph(file_within(folder, decoder.get("filename"), file))
    entries = read_decoder(graph, names, context)
    tensors = Tensors(
        graph.path, {name: each for name, each in entries.items() if isinstance(each, Tensor)}
    )
    notes: list[str] = []
    text = read_text(file, whole.section("model") | {"model_type": None}, notes)
    is_quantized = bool(graph.operators & _QUANTIZED)
    is_narrow = any(
        each.type.tensor_type.elem_type == onnx.TensorProto.FLOAT16
        for each in graph.inputs.values()
    )
    return Convertible(
        str(model.get("type")),
        "ONNX",
        {name: size for name, size in entries.items() if name in _SIZES and isinstance(size, int)},
        replace(text, search=usable_search(known_options(search), notes)),
        notes,
        "ONNX blocks" if is_quantized else None,
        tensors,
        partial(_lower, entries, tensors),
        precision="fp16" if is_quantized or is_narrow else "fp32",
    )


def _lower(entries: Entries, tensors: Tensors, sink: Sink) -> None:
    output = "output" if "output" in entries else "embedding"
    for name, entry in entries.items():
        if not isinstance(entry, Tensor):
            sink.number(name, entry)
            continue
        tensor = tensors.take(name, *entry.shape)
        with tensor.storing():
            if len(tensor.shape) == 1:
                sink.vector(name, tensor.floats())
            elif name.startswith("ropes."):
                sink.exact(name, tensor.floats())
                tensors.parameters -= tensor.size
            else:
                sink.matrix(name, matrix := tensor.matrix())
                if name == output and "output.bias" not in entries:
                    sink.draft(matrix)
