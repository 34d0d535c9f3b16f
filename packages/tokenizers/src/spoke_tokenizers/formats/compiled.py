"""The compiled file. core/compiled_file.hpp has its layout."""

import mmap

from .. import _core
from .._checks import member
from .._files import parse_json
from ..compile.plan import Plan
from ..components.models import KINDS
from ..components.parts import Parts
from .tokenizer_json import read_parts, write_exact

MAGIC = b"SPOKETOK"


def read_mapped(descriptor: int) -> Parts:
    return read(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ))


def read(content: bytes | mmap.mmap) -> Parts:
    description, model, tables = (memoryview(content)[at] for at in _core.open_compiled(content))
    document = parse_json(bytes(description))
    settings = member(document, "model", dict)
    kind = KINDS.by_name[member(settings, "type", str)]
    return read_parts(document, kind.of_compiled(settings, model, tables))


def write(parts: Parts, plan: Plan) -> bytes:
    if plan.around is None:
        raise ValueError("a compiled file needs a template for a single text that uses it once")
    model = {**parts.model.settings_json(), "reads_bytes": plan.reads_bytes}
    return plan.native.compile(write_exact(parts, model))
