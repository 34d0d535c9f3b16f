"""The binaries in a wheel that was just built, and the programs that edit them."""

import shutil
import sysconfig
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelbench.errors import StepError
from wheelbench.process import Task
from wheelbench.wheel.formats import recognise

_HEAD = 4096


def member_heads(wheel: Path) -> Iterator[tuple[str, bytes]]:
    """Yield each member's name, and as many of its first bytes as tell its kind."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            for member in archive.infolist():
                with archive.open(member) as file:
                    yield member.filename, file.read(_HEAD)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise StepError(f"{wheel.name} cannot be read: {error}") from error


def binary_members(wheel: Path) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the content of each library and program."""
    with zipfile.ZipFile(wheel) as archive:
        for name, head in member_heads(wheel):
            if recognise(head):
                yield name, archive.read(name)


@dataclass(frozen=True)
class BinaryEditor:
    """Runs `strip`, `patchelf` and their like, as `variables` has them on PATH."""

    task: Task
    variables: Mapping[str, str]

    def edit(self, name: str, data: bytes, *commands: Sequence[str]) -> bytes:
        """Return a member's content after these commands have changed it in place."""
        file = Path(tempfile.mkdtemp(dir=self.task.scratch), name.rpartition("/")[2])
        file.write_bytes(data)
        for program, *arguments in commands:
            # patchelf is installed beside the harness, which need not be on PATH.
            found = shutil.which(program, path=sysconfig.get_path("scripts"))
            found = found or shutil.which(program, path=self.variables.get("PATH"))
            command = [found or program, *arguments, str(file)]
            self.task.run(f"editing {name}", command, variables=self.variables)
        return file.read_bytes()
