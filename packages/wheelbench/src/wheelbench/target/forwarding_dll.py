"""Write a 64-bit Windows library that holds no code: its one export is another library's."""

import struct

_HEADERS_SIZE = 0x200
_ADDRESS = 0x1000  # of the only section, and also the alignment of sections
_DIRECTORY_SIZE = 40


def forwarding_dll(name: str, export: str, destination: str) -> bytes:
    """Return the library `name`. `destination` is as in `advapi32.SystemFunction036`."""
    exports = _export_table(name, export, destination)
    section = exports.ljust(_HEADERS_SIZE, b"\0")
    dos = b"MZ".ljust(60, b"\0") + struct.pack("<I", 64)
    # x86-64, one section, and the flags of a relocatable library.
    file = struct.pack("<4sHH12xHH", b"PE", 0x8664, 1, 240, 0x2022)
    optional = struct.pack("<H22xQII", 0x20B, 0x180000000, _ADDRESS, _HEADERS_SIZE)
    optional += struct.pack("<H6xH6xII4xHH", 6, 6, 2 * _ADDRESS, _HEADERS_SIZE, 3, 0x160)
    optional += struct.pack("<36xIII120x", 16, _ADDRESS, len(exports))
    readable_data = 0x40000040
    table = struct.pack(
        "<8sIIII12xI", b".edata", len(exports), _ADDRESS, len(section), _HEADERS_SIZE, readable_data
    )
    return (dos + file + optional + table).ljust(_HEADERS_SIZE, b"\0") + section


def _export_table(name: str, export: str, destination: str) -> bytes:
    """An export whose address lies inside this table is taken as text that names another."""
    functions = _ADDRESS + _DIRECTORY_SIZE
    names, ordinals, name_at = functions + 4, functions + 8, functions + 10
    export_at = name_at + len(name) + 1
    destination_at = export_at + len(export) + 1
    directory = struct.pack("<12x7I", name_at, 1, 1, 1, functions, names, ordinals)
    texts = f"{name}\0{export}\0{destination}\0".encode("ascii")
    return directory + struct.pack("<IIH", destination_at, export_at, 0) + texts
