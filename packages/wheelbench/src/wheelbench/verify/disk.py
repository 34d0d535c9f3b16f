"""Files on disk, as the same facts that a wheel's members give."""

import hashlib
import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from wheelbench.wheel import Member, Record, format_digest
from wheelbench.wheel.record import ALGORITHMS

_THREADS = 4
_BATCH = 64
_BLOCK = 1 << 20


def walk(root: Path) -> Iterator[str]:
    """Yield the relative path of all that is no real folder. Links are not followed."""
    for folder, folders, files in os.walk(root):
        base = Path(folder)
        prefix = "" if base == root else f"{base.relative_to(root).as_posix()}/"
        folders.sort()
        links = [name for name in folders if (base / name).is_symlink()]
        yield from (prefix + name for name in sorted(files + links))


def is_bytecode(path: str) -> bool:
    """Whether Python may write or replace this file whenever it imports."""
    return "/__pycache__/" in f"/{path}" and path.endswith((".pyc", ".pyo", ".nbi", ".nbc"))


def hash_files(files: Mapping[str, Path], records: Sequence[Record]) -> dict[str, Member]:
    """Hash files as the RECORDs' rows of the same names do. Leave out what is no readable file."""

    def hash_batch(names: list[str]) -> list[Member | None]:
        return [_hash(name, files[name], records) for name in names]

    names = list(files)
    batches = [names[start : start + _BATCH] for start in range(0, len(names), _BATCH)]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _THREADS)) as pool:
        hashed = pool.map(hash_batch, batches)
        return {member.path: member for batch in hashed for member in batch if member}


def _hash(name: str, path: Path, records: Sequence[Record]) -> Member | None:
    named = {record.by_path[name].algorithm for record in records if name in record.by_path}
    algorithms = ["sha256", *(named & ALGORITHMS - {"sha256"})]
    hashes = [hashlib.new(algorithm, usedforsecurity=False) for algorithm in algorithms]
    try:
        status = path.stat()
        # Reading a pipe or a device may never end.
        if not stat.S_ISREG(status.st_mode):
            return None
        with path.open("rb", buffering=0) as file:
            while block := file.read(min(_BLOCK, status.st_size + 1)):
                for hasher in hashes:
                    hasher.update(block)
    except (OSError, ValueError):
        return None
    digest, *others = map(format_digest, algorithms, (hasher.digest() for hasher in hashes))
    return Member(name, status.st_size, digest, other_digests=tuple(others))
