"""Take symbols and debug data out of a wheel, and keep them beside it by build id."""

import tarfile
import zipfile
from pathlib import Path

from wheelbench.build.amending import amend
from wheelbench.build.binaries import BinaryEditor, binary_members
from wheelbench.platforms import Platform
from wheelbench.platforms.editing import build_id, strip_commands, symbols_path
from wheelbench.storage import replacing
from wheelbench.workspace.output import mark_as_output

# The compilers' wrappers copy each file that they link here, before a backend can strip it.
LINKED_FOLDER = "linked"


def split_symbols(
    editor: BinaryEditor, wheel: Path, sdist: Path, platform: Platform
) -> tuple[Path, Path]:
    """Return the stripped wheel, and an archive of its symbols.

    A binary that the sdist brought ready-made, such as a test's sample, is left as it is.
    """
    scratch, commands = editor.task.scratch, strip_commands(platform)
    changes: dict[str, bytes | None] = {}
    symbols: dict[str, bytes] = {}
    linked = {
        build_id(path.read_bytes(), platform): path
        for path in sorted(scratch.glob(f"{LINKED_FOLDER}/*/*"), key=lambda p: p.stat().st_size)
    }
    with zipfile.ZipFile(wheel) as archive:
        databases = {n: archive.read(n) for n in archive.namelist() if n.endswith(".pdb")}
    databases |= {str(pdb): pdb.read_bytes() for pdb in scratch.glob(f"{LINKED_FOLDER}/*.pdb")}
    for name, data in binary_members(wheel):
        identity = build_id(data, platform)
        is_ours = bool(identity) and identity in linked
        if not is_ours and _is_in_sdist(data, sdist):
            continue
        for database, content in databases.items():
            if identity and identity in content:
                symbols[symbols_path(data, platform)] = content
                changes[database] = None
        if commands:
            changes[name] = editor.edit(name, data, *commands)
            if identity and (is_ours or changes[name] != data):
                whole = linked[identity].read_bytes() if is_ours else data
                symbols[symbols_path(data, platform)] = whole
    packed = scratch / "symbols.zip"
    with zipfile.ZipFile(packed, "w") as archive:
        for path, content in symbols.items():
            archive.writestr(path, content)
    return amend(wheel, changes, scratch / "stripped"), packed


def publish_symbols(packed: Path | None, wheel: str, out: Path) -> None:
    """Make a wheel's folder under `symbols` hold the archive's files, and no earlier ones."""
    folder = out / "symbols" / wheel.removesuffix(".whl")
    stale = {path for path in folder.rglob("*") if path.suffix in (".debug", ".pdb")}
    if packed:
        with zipfile.ZipFile(packed) as archive:
            for name in archive.namelist():
                mark_as_output(folder.parent)
                with replacing(folder / name) as scratch:
                    scratch.write_bytes(archive.read(name))
                stale.discard(folder / name)
    for path in filter(Path.is_file, stale):
        path.unlink(missing_ok=True)


def _is_in_sdist(data: bytes, sdist: Path) -> bool:
    with tarfile.open(sdist) as archive:
        files = (archive.extractfile(each) for each in archive if each.size == len(data))
        return any(file and file.read() == data for file in files)
