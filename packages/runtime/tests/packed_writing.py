"""Quantizes a tiny checkpoint, and packs it as AutoGPTQ, GPTQModel or AutoAWQ would."""

import json

import numpy as np
import tiny
from safetensors.numpy import load_file, save_file

SIZES = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 1}


def write_packed(folder, settings, bits_of=None, **sizes):
    """Return the packed checkpoint, and one of floats that has the same weights."""
    packed = tiny.write_checkpoint(folder / "packed", **SIZES | sizes, quantization_config=settings)
    plain = tiny.write_checkpoint(folder / "plain", **SIZES | sizes)
    tensors = load_file(plain / "model.safetensors")
    parts = {name: each for name, each in tensors.items() if "_proj" not in name}
    random = np.random.default_rng(1)
    for name in sorted(set(tensors) - set(parts)):
        module = name.removesuffix(".weight")
        bits = (bits_of or {}).get(module.rpartition(".")[2], settings["bits"])
        tensors[name], own = pack(tensors[name], settings, bits, random)
        parts |= {f"{module}.{key}": np.ascontiguousarray(each) for key, each in own.items()}
    save_file(tensors, plain / "model.safetensors")
    save_file(parts, packed / "model.safetensors")
    return packed, plain


def pack(matrix, settings, bits, random):
    columns = matrix.shape[1]
    size = columns if settings["group_size"] == -1 else settings["group_size"]
    groups = np.arange(columns, dtype=np.int32) // size
    if settings.get("desc_act"):
        groups = random.permutation(groups)
    shape = len(matrix), groups.max() + 1
    scales = (np.abs(matrix).max() / 2**bits * random.uniform(0.5, 1.5, shape)).astype(np.float16)
    zeros = np.full(shape, 2 ** (bits - 1))
    if not settings.get("sym"):
        zeros += random.integers(-1, 2, shape)
        zeros[0, 0], zeros[1, 0] = 0, 2**bits - 1
    levels = np.rint(matrix / scales[:, groups] + zeros[:, groups]).clip(0, 2**bits - 1)
    weights = ((levels - zeros[:, groups]) * scales[:, groups]).astype(np.float32)
    if settings["quant_method"] == "awq":
        parts = {"qweight": awq_words(levels.T), "qzeros": awq_words(zeros.T)}
    else:
        stored = zeros if settings.get("checkpoint_format") == "gptq_v2" else (zeros - 1) % 2**bits
        parts = {"qweight": words(levels, bits).T, "qzeros": words(stored.T, bits), "g_idx": groups}
    return np.ascontiguousarray(weights), parts | {"scales": scales.T}


def words(levels, bits):
    """A row is one long number, with its first level in the lowest bits."""
    rows = []
    for row in levels.astype(int).tolist():
        number = sum(level << bits * at for at, level in enumerate(row))
        rows.append(np.frombuffer(number.to_bytes(len(row) * bits // 8, "little"), np.int32))
    return np.array(rows)


def awq_words(levels):
    eights = levels.reshape(len(levels), -1, 8)[:, :, [0, 2, 4, 6, 1, 3, 5, 7]]
    return words(eights.reshape(len(levels), -1), 4)


def change_tensors(folder, change):
    tensors = load_file(folder / "model.safetensors")
    change(tensors)
    save_file(tensors, folder / "model.safetensors")


def change_config(folder, **changes):
    config = json.loads((folder / "config.json").read_bytes()) | changes
    (folder / "config.json").write_text(json.dumps(config), encoding="ascii")
