"""The shipped library, through its C interface."""

import ctypes
import functools
from pathlib import Path

import spoke_tokenizers


class Error(ctypes.Structure):
    _fields_ = (("code", ctypes.c_int), ("message", ctypes.c_char * 1020))


class Text(ctypes.Structure):
    _fields_ = (("data", ctypes.c_char_p), ("size", ctypes.c_size_t))


@functools.cache
def function(name):
    files = Path(spoke_tokenizers.get_library_dir()).iterdir()
    [path] = (file for file in files if file.suffix in (".so", ".dylib", ".dll"))
    found = getattr(ctypes.CDLL(str(path)), f"spoke_{name}")
    found.restype = ctypes.c_void_p
    return found


def call(name, *arguments):
    error = Error()
    if result := function(name)(*arguments, ctypes.byref(error)):
        return ctypes.c_void_p(result)
    raise ValueError(error.message.decode(errors="replace"))


def taken(array, item):
    size = function("array_size")(array) or 0
    items = (item * size).from_address(function("array_data")(array) or 0)[:] if size else []
    function("array_free")(array)
    return items


def round_trip(path, text):
    """Return the ids of some bytes, and the bytes of those ids."""
    tokenizer, one = call("tokenizer_open", str(path).encode()), ctypes.c_size_t(1)
    try:
        given, starts = ctypes.byref(Text(text, len(text))), (ctypes.c_int64 * 2)()
        ids = taken(
            call("tokenizer_encode", tokenizer, given, one, 1, one, starts), ctypes.c_uint32
        )
        packed, count = (ctypes.c_uint32 * len(ids))(*ids), ctypes.c_size_t(len(ids))
        return ids, bytes(
            taken(call("tokenizer_decode", tokenizer, packed, count, 1), ctypes.c_char)
        )
    finally:
        function("tokenizer_free")(tokenizer)
