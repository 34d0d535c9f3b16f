"""The code signature of a Mach-O image, checked as the kernel checks it: page by page."""

import hashlib
import struct

from wheelbench.wheel import limits
from wheelbench.wheel.window import Window

_SUPER_BLOB, _CODE_DIRECTORY = 0xFADE0CC0, 0xFADE0C02
_DIRECTORY_SLOTS = (0, *range(0x1000, 0x1005))
# By the format's number, weakest first. Of several directories, the kernel takes the strongest.
_HASHES = {1: hashlib.sha1, 3: hashlib.sha256, 2: hashlib.sha256, 4: hashlib.sha384}
_DIRECTORY = struct.Struct(">I12xI8xIIBBxB")
_PAGE_BITS = range(12, 17)
_MOST_BLOBS = 64
_DAMAGED = "its code signature is damaged"


def signature_problem(window: Window, image: range, at: int, size: int) -> str:
    """Say what is wrong with the signature at this offset in the image, if anything."""
    if at + size > len(image):
        return "its code signature lies past the end of the file"
    if size > limits.TABLE_BYTES:
        return ""
    try:
        directory = _strongest_directory(window.read(image.start + at, size))
        _, hashes_at, count, limit, width, kind, page_bits = _DIRECTORY.unpack_from(directory)
    except struct.error:
        return _DAMAGED
    page, hasher = 1 << page_bits, _HASHES[kind]
    stated = directory[hashes_at : hashes_at + count * width]
    if page_bits not in _PAGE_BITS or limit > at or not width or len(stated) != count * width:
        return _DAMAGED
    if count != -(-limit // page) or not limit:
        return "its code signature does not cover the file"
    for start in range(0, limit, limits.MIB):
        block = memoryview(window.read(image.start + start, min(limits.MIB, limit - start)))
        for within in range(0, len(block), page):
            slot = (start + within) // page * width
            digest = hasher(block[within : within + page], usedforsecurity=False).digest()
            if digest[:width] != stated[slot : slot + width]:
                return f"it was changed after it was signed, in the page at {start + within:#x}"
    return ""


def _strongest_directory(data: bytes) -> bytes:
    magic, count = struct.unpack_from(">I4xI", data)
    directories = {}
    for index in range(min(count, _MOST_BLOBS) if magic == _SUPER_BLOB else 0):
        slot, at = struct.unpack_from(">II", data, 12 + 8 * index)
        if slot in _DIRECTORY_SLOTS:
            own_magic, length, kind = struct.unpack_from(">II29xB", data, at)
            if own_magic == _CODE_DIRECTORY:
                directories[kind] = slice(at, at + length)
    return next((data[directories[kind]] for kind in reversed(_HASHES) if kind in directories), b"")
