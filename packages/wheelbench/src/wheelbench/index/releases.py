"""The wheels that a user names by a file, a folder or `NAME==VERSION`."""

import contextlib
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.specifiers import Specifier
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheelbench.errors import UsageError
from wheelbench.results.wording import some
from wheelbench.wheel import FileName
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.filename import parse_file_name

if TYPE_CHECKING:
    from wheelbench.index.client import IndexClient, Listed

_PIN = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*==\s*([^/\\]*?)\s*", re.ASCII)


@dataclass(frozen=True)
class Released:
    """One wheel, on this machine or on an index."""

    name: FileName
    place: "Path | Listed"

    @property
    def is_yanked(self) -> bool:
        """Whether its index has withdrawn it."""
        return not isinstance(self.place, Path) and self.place.is_yanked


def is_pin(text: str) -> bool:
    """Whether the text is meant as NAME==VERSION. A file of that name comes first."""
    return _PIN.fullmatch(text) is not None and not Path(text).exists()


def of_version(wheels: Iterable[Released], version: Version) -> list[Released]:
    """Return the wheels of one version."""
    return [each for each in wheels if each.name.version == version]


class Releases(contextlib.ExitStack):
    """Finds wheels, and downloads them on demand. The downloads last while it is entered."""

    def __init__(self) -> None:
        super().__init__()
        self._listings: dict[str, list[Listed]] = {}

    def named(self, text: str) -> list[Released]:
        """Return the wheels of a file, of a folder and those below it, or of NAME==VERSION."""
        if is_pin(text):
            return self._pinned(text)
        path = Path(text)
        if not (text and path.exists()):
            raise UsageError(f"{text!r} is no wheel, no folder and not NAME==VERSION.")
        paths = sorted(filter(Path.is_file, path.rglob("*.whl"))) if path.is_dir() else [path]
        if not paths:
            raise UsageError(f"{path} holds no wheel.")
        wheels = []
        for each in paths:
            try:
                wheels.append(Released(parse_file_name(each.name), each))
            except DamageError as error:
                raise UsageError(f"{each} is not named as a wheel: {error}") from error
        return wheels

    @property
    def index(self) -> str:
        """The places that are asked, for a message."""
        return f"the index ({self._client})"

    def listed(self, package: str) -> list["Listed"]:
        """Return the files that the index lists for a project."""
        if package not in self._listings:
            self._listings[package] = self._client.files_of(package)
        return self._listings[package]

    def published(self, package: str) -> list[Released]:
        """Return a project's wheels on the index, of every version."""
        wheels = []
        for file in self.listed(package):
            with contextlib.suppress(DamageError):
                if Path(file.name).name == file.name:
                    wheels.append(Released(parse_file_name(file.name), file))
        own = (each for each in wheels if each.name.package == package)
        return sorted(own, key=lambda each: each.name.text)

    def path_of(self, wheel: Released) -> Path:
        """Return the wheel's file."""
        if isinstance(wheel.place, Path):
            return wheel.place
        path = self._downloads / wheel.name.text
        if not path.exists():
            self._client.download(wheel.place, path)
        return path

    def _pinned(self, text: str) -> list[Released]:
        name, _, number = (part.strip() for part in text.partition("=="))
        try:
            wanted = Specifier(f"=={Version(number)}")
        except ValueError:
            raise UsageError(f"In {text!r}, {number!r} is not a version.") from None
        wheels = self.published(canonicalize_name(name))
        versions = sorted({each.name.version for each in wheels})
        if matching := list(wanted.filter(versions, prereleases=True)):
            return of_version(wheels, matching[0])
        newest = f" The newest with wheels: {some(map(str, versions[-3:]))}." if versions else ""
        raise UsageError(f"There is no wheel of {name} {number} on {self.index}.{newest}")

    @cached_property
    def _client(self) -> "IndexClient":
        from wheelbench.index.client import IndexClient
        from wheelbench.index.settings import read_settings

        return self.enter_context(contextlib.closing(IndexClient(read_settings())))

    @cached_property
    def _downloads(self) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="wheelbench-", ignore_cleanup_errors=True)
        return Path(self.enter_context(folder))
