"""Reads the settings of a GPTQ or AWQ checkpoint, and refuses other kinds of quantization."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..._errors import ModelError
from ..._folder import read_object

# Where the quantizers put their settings before config.json had a place for them.
FILES = {"quantize_config.json": "gptq", "quant_config.json": "awq"}
_GPTQ_BITS = 2, 3, 4, 8
# The first format stores each zero point less one.
_ZERO_OFFSETS = {"gptq": 1, "gptq_v2": 0}
_MUST_BE_OFF = "is_marlin_format", "adapter", "rotation"


@dataclass(frozen=True)
class Packing:
    """No `group_size` means one group a row. `varies` lets each matrix have its own bits."""

    file: Path
    is_awq: bool
    bits: int
    group_size: int | None
    zero_offset: int = 0
    reorders: bool = False
    varies: bool = False

    @property
    def name(self) -> str:
        return f"{'AWQ' if self.is_awq else 'GPTQ'} {self.bits}-bit"

    def bits_for(self, apparent: int) -> int:
        return apparent if self.varies and apparent in _GPTQ_BITS else self.bits


def read_packing(config_file: Path, config: dict[str, Any]) -> Packing | None:
    """MXFP4 is not a packing: its experts are tensors of the one family that has them."""
    file, given = config_file, config.get("quantization_config") or {}
    if not isinstance(given, dict):
        raise ModelError(f"{file}: quantization_config is not a JSON object")
    for name, method in FILES.items():
        beside = config_file.with_name(name)
        if beside.is_file() and given.get("quant_method", method) == method:
            file = file if given else beside
            given = {"quant_method": method} | read_object(beside) | given
    if not given:
        return None
    method = _choice(file, given, ("quant_method",), None, ("gptq", "awq", "mxfp4"))
    if method == "mxfp4":
        return None
    for key in _MUST_BE_OFF:
        if given.get(key):
            raise ModelError(f"{file}: {key} is {given[key]!r}, which is not supported")
    _choice(file, given, ("pack_dtype",), "int32", ("int32",))
    size = given.get("group_size", given.get("q_group_size", -1))
    if type(size) is not int or (size < 1 and size != -1):
        raise ModelError(f"{file}: group_size is {size!r}, which is neither a size nor -1")
    group_size = None if size == -1 else size
    if method == "awq":
        _choice(file, given, ("version", "checkpoint_format", "format"), "gemm", ("gemm",))
        _choice(file, given, ("zero_point",), True, (True,))
        if given.get("backend") == "llm-awq":
            raise ModelError(f"{file}: backend is 'llm-awq', whose packing is not supported")
        return Packing(file, True, _choice(file, given, ("bits", "w_bit"), 4, (4,)), group_size)
    form = _choice(file, given, ("checkpoint_format", "format"), "gptq", tuple(_ZERO_OFFSETS))
    return Packing(
        file,
        False,
        _choice(file, given, ("bits",), None, _GPTQ_BITS),
        group_size,
        _ZERO_OFFSETS[form],
        reorders=bool(given.get("desc_act")),
        varies=bool(given.get("dynamic")),
    )


def _choice(
    file: Path, given: dict[str, Any], keys: tuple[str, ...], default: Any, known: tuple[Any, ...]
) -> Any:
    """`keys` are the names that the setting has had."""
    key = next((key for key in keys if given.get(key) is not None), None)
    value = default if key is None else given[key]
    value = value.lower() if isinstance(value, str) else value
    if value not in known:
        listed = ", ".join(map(str, known))
        raise ModelError(f"{file}: {key or keys[0]} is {value!r}. Only these are read: {listed}")
    return known[known.index(value)]
