"""What changed between two wheels, two RECORDs, or one of each."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from wheelbench.manifest.linking import outside_libraries
from wheelbench.manifest.names import DIST_INFO, loose_path, portable_path, without_version
from wheelbench.wheel import FileName, Record, Wheel
from wheelbench.wheel.requirements import spell_requirement

ChangeKind = Literal["added", "removed", "changed", "renamed", "unknown"]


@dataclass(frozen=True)
class FileChange:
    """One file that differs. It is `unknown` if the two sides have no hash in common for it."""

    change: ChangeKind
    old_path: str | None
    new_path: str | None
    old_size: int | None
    new_size: int | None

    @property
    def path(self) -> str:
        """The new path, or the old one of a file that was removed."""
        return self.new_path or self.old_path or ""

    @property
    def size_change(self) -> int | None:
        """The growth in bytes, unless a RECORD leaves a size out."""
        old = self.old_size if self.old_path else 0
        new = self.new_size if self.new_path else 0
        return None if old is None or new is None else new - old


@dataclass(frozen=True)
class SetChange:
    """The items that only the new side has, and those that only the old side has."""

    added: tuple[str, ...]
    removed: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Difference:
    """The sizes are of the unpacked files. A `SetChange` is None unless both sides are wheels.

    Where a side is a folder or a release, `pairs` has the difference of each two wheels that were
    compared, and the rest is their sum.
    """

    old: Path
    new: Path
    old_size: int
    new_size: int
    unchanged: int
    files: tuple[FileChange, ...]
    tags: SetChange | None = None
    dependencies: SetChange | None = None
    libraries: SetChange | None = None
    pairs: tuple["Difference", ...] = ()


class _File(NamedTuple):
    path: str
    size: int | None
    digests: tuple[str, ...]


def compare(old_path: Path, old: Wheel | Record, new_path: Path, new: Wheel | Record) -> Difference:
    """Compare two sides. RECORD itself is left out: it only repeats the other differences."""
    old_files, new_files = _files(old), _files(new)
    changes = [_change(*pair) for pair in _pairs(old_files, new_files)]

    def between(facts: Callable[[Wheel], Iterable[str]]) -> SetChange | None:
        if not (isinstance(old, Wheel) and isinstance(new, Wheel)):
            return None
        return _set_change(set(facts(old)), set(facts(new)))

    return Difference(
        old=old_path,
        new=new_path,
        old_size=sum(file.size or 0 for file in old_files),
        new_size=sum(file.size or 0 for file in new_files),
        unchanged=sum(change is None for change in changes),
        files=tuple(sorted(filter(None, changes), key=lambda change: change.path)),
        tags=between(lambda wheel: map(str, wheel.name.tags)),
        dependencies=between(_dependencies),
        libraries=between(outside_libraries),
    )


def combine(
    old: Path,
    new: Path,
    pairs: Sequence[Difference],
    names: tuple[Sequence[FileName], Sequence[FileName]] | None = None,
) -> Difference:
    """Add up the differences of several wheels. With all their `names`, the tags are of those."""

    def joined(changes: Iterable[SetChange | None]) -> SetChange | None:
        known = [each for each in changes if each]
        added = sorted({item for each in known for item in each.added})
        removed = sorted({item for each in known for item in each.removed})
        return SetChange(tuple(added), tuple(removed)) if known else None

    tags = joined(each.tags for each in pairs)
    if names:
        tags = _set_change(*({str(t) for name in side for t in name.tags} for side in names))
    files = dict.fromkeys(change for each in pairs for change in each.files)
    return Difference(
        old=old,
        new=new,
        old_size=sum(each.old_size for each in pairs),
        new_size=sum(each.new_size for each in pairs),
        unchanged=sum(each.unchanged for each in pairs),
        files=tuple(sorted(files, key=lambda change: change.path)),
        tags=tags,
        dependencies=joined(each.dependencies for each in pairs),
        libraries=joined(each.libraries for each in pairs),
        # A download is gone by now, so each side is given by its name.
        pairs=tuple(replace(e, old=Path(e.old.name), new=Path(e.new.name)) for e in pairs),
    )


def _set_change(before: set[str], after: set[str]) -> SetChange:
    return SetChange(tuple(sorted(after - before)), tuple(sorted(before - after)))


def _files(side: Wheel | Record) -> list[_File]:
    if isinstance(side, Wheel):
        members = side.files.values()
        files = [_File(m.path, m.size, (m.digest, *m.other_digests)) for m in members]
    else:
        files = [_File(row.path, row.size, (row.digest,)) for row in side.by_path.values()]
    own = f"{DIST_INFO}/RECORD"
    return [f for f in files if not f.path.endswith("/") and without_version(f.path) != own]


def _pairs(old: list[_File], new: list[_File]) -> Iterator[tuple[_File | None, _File | None]]:
    """Pair by ever looser names, so that a closer match is never taken by a further one."""
    for key in (str, without_version, portable_path, loose_path):
        waiting: dict[str, list[_File]] = defaultdict(list)
        for file in sorted(old, key=lambda file: file.path, reverse=True):
            waiting[key(file.path)].append(file)
        unpaired = []
        for file in sorted(new, key=lambda file: file.path):
            if candidates := waiting.get(key(file.path)):
                yield candidates.pop(), file
            else:
                unpaired.append(file)
        old, new = [file for files in waiting.values() for file in files], unpaired
    yield from ((file, None) for file in old)
    yield from ((None, file) for file in new)


def _change(old: _File | None, new: _File | None) -> FileChange | None:
    kind = _kind(old, new) if old and new else "removed" if old else "added"
    if kind is None:
        return None
    old_path, old_size = (old.path, old.size) if old else (None, None)
    new_path, new_size = (new.path, new.size) if new else (None, None)
    return FileChange(kind, old_path, new_path, old_size, new_size)


def _kind(old: _File, new: _File) -> ChangeKind | None:
    if None not in (old.size, new.size) and old.size != new.size:
        return "changed"
    before, after = _by_algorithm(old), _by_algorithm(new)
    shared = before.keys() & after.keys()
    if not shared:
        return "unknown"
    if any(before[algorithm] != after[algorithm] for algorithm in shared):
        return "changed"
    return None if without_version(old.path) == without_version(new.path) else "renamed"


def _by_algorithm(file: _File) -> Mapping[str, str]:
    return {digest.partition("=")[0]: digest.rstrip("=") for digest in file.digests if digest}


def _dependencies(wheel: Wheel) -> Iterator[str]:
    yield from map(spell_requirement, wheel.requirements)
    if wheel.metadata and (python := wheel.metadata.get("Requires-Python")):
        yield "Python " + ",".join(sorted("".join(python.split()).split(",")))
