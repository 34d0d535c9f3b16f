"""Opens a GGUF file as the checkpoint that it was converted from."""

from collections import Counter, defaultdict
from pathlib import Path

from ...tensors import Tensors
from ..source import Source
from .architectures import ARCHITECTURES, MIXTRAL
from .blocks import EXACT, FLOATS
from .config import read_config
from .experts import take_experts, take_gpt_oss_experts
from .file import GgufFile, list_gguf
from .tensors import restore
from .text import read_text


def read_gguf(path: Path) -> Source:
    file = list_gguf(path)
    metadata, stored = file.metadata, dict(file.tensors)
    if (kind := metadata.get("general.type", str, "model")) != "model":
        raise metadata.fault("general.type", f"is {kind!r}, so it is not a whole model")
    name = metadata.get("general.architecture", str)
    if name not in ARCHITECTURES:
        cause = f"is {name!r}. Only these are read from GGUF: {', '.join(ARCHITECTURES)}"
        raise metadata.fault("general.architecture", cause)
    is_mixtral = name == "llama" and metadata.get("llama.expert_count", int, 0) > 0
    architecture = MIXTRAL if is_mixtral else ARCHITECTURES[name]
    config = read_config(metadata.under(name), architecture, stored)
    experts = (
        take_gpt_oss_experts(file, stored, config)
        if name == "gpt-oss"
        else take_experts(file, stored, config)
    )
    tensors = Tensors(path, restore(stored, architecture, config) | experts)
    notes = _notes(file)
    return Source(path, config, tensors, read_text(metadata, config, notes), notes, _format(file))


def _format(file: GgufFile) -> str | None:
    counts = Counter(kind for kind in file.kinds.values() if kind not in FLOATS)
    return f"GGUF {'+'.join(kind for kind, _ in counts.most_common())}" if counts else None


def _notes(file: GgufFile) -> list[str]:
    modules: dict[str, Counter[str]] = defaultdict(Counter)
    for name, kind in file.kinds.items():
        is_matrix = len(file.tensors[name].shape) >= 2
        if is_matrix and kind not in FLOATS and kind not in (*EXACT, "MXFP4"):
            modules[kind][name.removesuffix(".weight").rpartition(".")[2]] += 1
    return [
        f"{kind} does not fit blocks of 32, so these are quantized again, to 8 bits: "
        f"{', '.join(f'{count} {module}' for module, count in counts.items())}."
        for kind, counts in modules.items()
    ]
