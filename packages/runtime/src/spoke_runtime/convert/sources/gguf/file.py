"""Lists the metadata and the tensors of a GGUF file."""

import struct
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from gguf import GGUFReader, GGUFValueType, ReaderTensor
from numpy.typing import DTypeLike, NDArray

from ...._errors import ModelError, naming
from ...tensors import Tensor, Values
from ..gguf_parts import part_paths
from ..lfs import refuse_pointer
from .blocks import decode

_Value = TypeVar("_Value")
_LENGTH = struct.Struct("<Q")
_TRUNCATED = "it ends before its contents do, so it is truncated or damaged"


class Metadata:
    """A file's values by key, after a common prefix."""

    def __init__(self, path: Path, values: dict[str, Any], prefix: str = "") -> None:
        self.path, self._values, self._prefix = path, values, prefix
        self._asked: set[str] = set()

    def under(self, name: str) -> "Metadata":
        return Metadata(self.path, self._values, f"{self._prefix}{name}.")

    def is_list(self, key: str) -> bool:
        return isinstance(self._values.get(self._prefix + key), list)

    def optional(self, key: str, kind: type[_Value]) -> _Value | None:
        self._asked.add(key)
        value = self._values.get(self._prefix + key)
        if value is not None and type(value) is not kind:
            raise self.fault(key, f"holds {type(value).__name__}, not {kind.__name__}")
        return value

    def get(self, key: str, kind: type[_Value], default: _Value | None = None) -> _Value:
        """With no default, the key is required."""
        if (value := self.optional(key, kind)) is not None:
            return value
        if default is None:
            raise self.fault(key, "is missing")
        return default

    def size(self, key: str, default: int | None = None) -> int:
        if (value := self.get(key, int, default)) < 1:
            raise self.fault(key, f"is {value}, not a size")
        return value

    def items(self, key: str, kind: type[_Value], count: int | None = None) -> list[_Value]:
        values: list[_Value] = self.get(key, list)
        if values and type(values[0]) is not kind:
            raise self.fault(key, f"lists {type(values[0]).__name__}, not {kind.__name__}")
        if count not in (None, len(values)):
            raise self.fault(key, f"has {len(values)} items, not {count}")
        return values

    def unread(self) -> dict[str, Any]:
        keys = (
            key.removeprefix(self._prefix) for key in self._values if key.startswith(self._prefix)
        )
        return {key: self._values[self._prefix + key] for key in keys if key not in self._asked}

    def fault(self, key: str, cause: str) -> ModelError:
        return ModelError(f"{self.path}: {self._prefix}{key} {cause}")


@dataclass(frozen=True)
class GgufFile:
    """`kinds` names each tensor's type, such as Q4_K. `undecoded` gives each as its bytes.

    `places` has the offset and the size of those.
    """

    metadata: Metadata
    tensors: dict[str, Tensor] = field(default_factory=dict)
    kinds: dict[str, str] = field(default_factory=dict)
    undecoded: dict[str, Tensor] = field(default_factory=dict)
    places: dict[str, tuple[int, int]] = field(default_factory=dict)

    def item(self, name: str, index: int) -> Tensor:
        """Return one matrix of a stack."""
        stack, (offset, size) = self.undecoded[name], self.places[name]
        size //= stack.shape[0]
        read = partial(_read, stack.file, offset + index * size, size)
        undecoded = replace(stack, shape=stack.shape[1:], read=read)
        return replace(undecoded, read=partial(_decoded, undecoded, self.kinds[name]))


def list_gguf(path: Path) -> GgufFile:
    """A model that is split over several files may be named by any of them."""
    named = _open(path)
    count = named[0].get("split.count", int, 1)
    paths = [path] if count <= 1 else part_paths(path)
    if count > 1 and len(paths) != count:
        raise ModelError(
            f"{path}: it is one of {count} parts, but not named as NAME-00001-of-{count:05}.gguf"
        )
    parts = [named if each == path else _open(each) for each in paths]
    file = GgufFile(parts[0][0])
    for index, (metadata, tensors) in enumerate(parts):
        if (metadata.get("split.no", int, 0), metadata.get("split.count", int, count)) != (
            index,
            count,
        ):
            raise ModelError(f"{metadata.path}: it is not part {index + 1} of {count}")
        for stored in tensors:
            _add(file, metadata.path, stored)
    if (expected := file.metadata.get("split.tensors.count", int, len(file.tensors))) != len(
        file.tensors
    ):
        raise file.metadata.fault(
            "split.tensors.count", f"is {expected}, but the parts hold {len(file.tensors)}"
        )
    return file


def _open(path: Path) -> tuple[Metadata, list[ReaderTensor]]:
    if not path.is_file():
        raise ModelError(f"{path} is missing: the model needs all its parts in one folder")
    refuse_pointer(path)
    with naming(path, OSError, IndexError, KeyError, OverflowError), np.errstate(over="ignore"):
        reader = _Reader(path)
        values = {key: each.contents() for key, each in reader.fields.items()}
    return Metadata(path, values), reader.tensors


def _add(file: GgufFile, path: Path, stored: ReaderTensor) -> None:
    name, place = stored.name, (stored.data_offset, stored.n_bytes)
    shape = tuple(reversed(stored.shape.tolist()))
    tensor = Tensor(path, name, shape, partial(_read, path, *place))
    if not shape or 0 in shape:
        raise tensor.fault("is empty")
    if name in file.tensors:
        raise tensor.fault(f"is also in {file.tensors[name].file.name}")
    file.kinds[name], file.undecoded[name], file.places[name] = (
        stored.tensor_type.name,
        tensor,
        place,
    )
    file.tensors[name] = replace(tensor, read=partial(_decoded, tensor, file.kinds[name]))


def _read(path: Path, offset: int, size: int) -> NDArray[np.uint8]:
    # Through the reader's map, every page that was read would stay in this process.
    with naming(path, OSError):
        return np.fromfile(path, np.uint8, size, offset=offset)


def _decoded(tensor: Tensor, kind: str) -> Values:
    return decode(kind, tensor.array(), tensor.shape)


class _Reader(GGUFReader):
    """GGUFReader reads past the end of a file unawares, and takes kilobytes for each token."""

    def _get(
        self,
        offset: int,
        dtype: DTypeLike,
        count: int = 1,
        override_order: Literal["I", "S", "<"] | None = None,
    ) -> NDArray[Any]:
        if self.byte_order == "S":
            raise ValueError("it is big-endian, which is not supported")
        if not 0 <= int(count) * np.dtype(dtype).itemsize <= len(self.data) - int(offset):
            raise ValueError(_TRUNCATED)
        return super()._get(offset, dtype, count, override_order)

    def _get_field_parts(
        self, orig_offs: int, raw_type: int
    ) -> tuple[int, list[NDArray[Any]], list[int], list[GGUFValueType]]:
        if raw_type != GGUFValueType.ARRAY:
            return super()._get_field_parts(orig_offs, raw_type)
        kind = GGUFValueType(int(self._get(orig_offs, np.uint32)[0]))
        count, start = int(self._get(orig_offs + 4, np.uint64)[0]), orig_offs + 12
        if kind == GGUFValueType.ARRAY:
            raise ValueError("it has a list of lists, which is not supported")
        if kind == GGUFValueType.STRING:
            end, items = self._strings(start, count)
        else:
            items = self._get(start, self.gguf_scalar_to_np[kind], count)
            end = start + items.nbytes
        return end - orig_offs, [items], [0], [GGUFValueType.ARRAY]

    def _strings(self, offset: int, count: int) -> tuple[int, NDArray[Any]]:
        data, strings = self.data.data, []
        for _ in range(count):
            start = offset + _LENGTH.size
            if start > len(data):
                raise ValueError(_TRUNCATED)
            offset = start + _LENGTH.unpack_from(data, offset)[0]
            if offset > len(data):
                raise ValueError(_TRUNCATED)
            strings.append(str(data[start:offset], "utf-8"))
        return offset, np.array(strings, object)
