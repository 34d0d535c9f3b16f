"""Give a DLL and its PDB an id that depends only on the DLL's code."""

import hashlib
import re
import struct
from pathlib import Path

_CODEVIEW = re.compile(rb"RSDS(.{16}).{4}[^\0]+\.pdb\0", re.DOTALL)


def settle_id(binary: Path, database: Path) -> bytes:
    """Return the PDB with the new id. The linker's own hashes the paths of this build."""
    data = bytearray(binary.read_bytes())
    record = _CODEVIEW.search(data)
    if record is None:
        return b""
    old, (start, end) = bytes(record[1]), record.span(1)
    header = struct.unpack_from("<I", data, 0x3C)[0]
    stamp = bytes(data[header + 8 : header + 12])
    # Each entry of the debug directory repeats the header's time stamp.
    entry = re.compile(rb"\0{4}(%s)\0{4}[\x02\x0d\x10\x14]\0{3}" % re.escape(stamp))
    for offset in [header + 8, *(match.start(1) for match in entry.finditer(bytes(data)))]:
        data[offset : offset + 4] = bytes(4)
    data[start:end] = bytes(16)
    new = hashlib.sha256(data).digest()[:16]
    data[start:end] = new
    binary.write_bytes(data)
    return database.read_bytes().replace(old, new)
