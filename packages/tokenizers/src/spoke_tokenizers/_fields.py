"""Rows of fields, which is how the core takes everything. core/fields.hpp has the layout."""

import struct

Field = bytes | memoryview | str | int | float
NO_ID = 0xFFFF_FFFF


def pack(*fields: Field) -> bytes:
    parts: list[bytes | memoryview] = []
    for field in fields:
        if isinstance(field, int | float):
            parts.append(struct.pack("<QQ" if isinstance(field, int) else "<Qd", 8, field))
        else:
            content = field.encode() if isinstance(field, str) else field
            parts += struct.pack("<Q", len(content)), content, bytes(-len(content) % 8)
    return b"".join(parts)


def split_off(row: memoryview, count: int) -> tuple[memoryview, memoryview]:
    """Return the first fields, still as a row, and the rest."""
    end = 0
    for _ in range(count):
        size = int.from_bytes(row[end : end + 8], "little")
        end += 8 + size + -size % 8
    return row[:end], row[end:]


def field_at(row: memoryview, index: int) -> memoryview:
    _, rest = split_off(row, index)
    return rest[8 : 8 + int.from_bytes(rest[:8], "little")]
