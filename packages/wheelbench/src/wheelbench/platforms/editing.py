"""How each format of binary is identified, stripped, and led to its libraries."""

import posixpath
import re
import uuid
from collections.abc import Mapping, Sequence

from wheelbench.platforms.table import Platform

Commands = list[list[str]]

# A GNU note, in either byte order; LC_UUID; and the CodeView record that names a PDB.
_GNU_NOTE = re.compile(
    rb"\x04\0\0\0(.)\0\0\0\x03\0\0\0GNU\0|\0\0\0\x04\0\0\0(.)\0\0\0\x03GNU\0", re.S
)
_UUID = re.compile(rb"\x1b\0\0\0\x18\0\0\0(.{16})", re.S)
_CODEVIEW = re.compile(rb"RSDS(.{16})(.{4})(?:[^\0]*[\\/])?([^\0\\/]+\.pdb)\0", re.S)
_ORIGINS = ("$ORIGIN", "${ORIGIN}", "@loader_path", "@executable_path", "/usr/lib/swift")


def build_id(data: bytes, platform: Platform) -> bytes:
    """Return what ties a binary to its symbols, or nothing if the linker wrote no such id."""
    if platform.family.format == "ELF":
        note = _GNU_NOTE.search(data)
        return data[note.end() :][: ord(note[1] or note[2])] if note else b""
    found = (_CODEVIEW if platform.family.format == "PE" else _UUID).search(data)
    return found[1] if found else b""


def symbols_path(data: bytes, platform: Platform) -> str:
    """Return where debuggers look for the symbols of a binary that has a build id."""
    if platform.family.format == "PE" and (record := _CODEVIEW.search(data)):
        name, age = record[3].decode(errors="replace"), int.from_bytes(record[2], "little")
        return f"{name}/{uuid.UUID(bytes_le=record[1]).hex.upper()}{age:X}/{name}"
    digits = build_id(data, platform).hex()
    return f".build-id/{digits[:2]}/{digits[2:]}.debug"


def symbol_link_options(platform: Platform) -> list[str]:
    """Return what makes the platform's linker write a build id, and leave room for edits."""
    options = {"ELF": ["-Wl,--build-id=sha1"], "Mach-O": ["-Wl,-headerpad_max_install_names"]}
    return options.get(platform.family.format, [])


def strip_commands(platform: Platform) -> Commands:
    """Return what takes symbols and debug data out of a binary. On Windows they never are in it."""
    commands = {"ELF": [["strip", "--strip-unneeded"]], "Mach-O": [["strip", "-S", "-x"]]}
    return commands.get(platform.family.format, [])


def is_portable_folder(entry: str) -> bool:
    """Whether an entry of a search path means the same on the user's machine as on this one."""
    return entry.startswith(_ORIGINS)


def search_path_commands(
    platform: Platform,
    old: Sequence[str],
    kept: Sequence[str],
    libraries: Mapping[str, str],
    *,
    inherited: bool,
) -> Commands:
    """Return what leaves only `kept` of a search path, and leads to each library's relative path.

    `inherited` says that the path is a DT_RPATH, which also serves the libraries' own needs.
    """
    if platform.family.format == "Mach-O":
        words = [word for entry in old if entry not in kept for word in ("-delete_rpath", entry)]
        for name, path in libraries.items():
            words += ["-change", name, f"@loader_path/{path}"]
        return [["install_name_tool", *words]] if words else []
    folders = (f"$ORIGIN/{posixpath.dirname(path)}".rstrip("/") for path in libraries.values())
    new = list(dict.fromkeys([*kept, *folders]))
    if platform.family.format != "ELF" or new == list(old):
        return []
    # Only --set-rpath overwrites the old text.
    command = ["patchelf", *["--force-rpath"] * inherited, "--set-rpath", ":".join(new)]
    return [command] if new else [command, ["patchelf", "--remove-rpath"]]
