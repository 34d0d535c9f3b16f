"""Compare each new release with the one before it."""

import dataclasses
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from wheelbench.errors import UsageError
from wheelbench.index.releases import Released, Releases, is_pin, of_version
from wheelbench.manifest.pairing import pair_wheels
from wheelbench.results import Finding
from wheelbench.results.checks import lookup
from wheelbench.results.wording import some
from wheelbench.storage import sha256_of
from wheelbench.verify.checks.pypi.codes import PUBLISHED
from wheelbench.verify.checks.since.api import check_api
from wheelbench.verify.checks.since.codes import MOST_MODULES
from wheelbench.verify.checks.since.coverage import Offer, check_coverage
from wheelbench.verify.checks.since.files import check_files
from wheelbench.verify.checks.since.source import source_members
from wheelbench.wheel import FileName, UnreadableError, Wheel, read_wheel
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.filename import parse_file_name
from wheelbench.wheel.requirements import parse_specifiers
from wheelbench.wheel.sdist import is_sdist, parse_sdist_name

LATEST = "latest"
_OPEN_FOR_UPLOADS = timedelta(days=14)

_Release = tuple[str, Version]


class Since:
    """Finds the earlier releases as it is made, so that a wrong OLD shows before any work."""

    def __init__(self, releases: Releases, old: str, paths: Sequence[Path]) -> None:
        self._releases, self._named = releases, old
        self._is_on_index = old == LATEST or is_pin(old)
        self._new: dict[_Release, list[Path]] = defaultdict(list)
        for path in paths:
            if release := release_of(path.name):
                self._new[release].append(path)
        packages = {package for package, _ in self._new}
        named = None if old == LATEST else releases.named(old)
        if named and packages and packages.isdisjoint(each.name.package for each in named):
            raise UsageError(f"--since {old} gives no wheel of {some(packages)}.")
        self._old: dict[_Release, list[Released]] = {}
        for package, version in self._new:
            if named is None:
                own = (each for each in releases.published(package) if not each.is_yanked)
                wheels = [each for each in own if each.name.version <= version]
            else:
                wheels = [each for each in named if each.name.package == package]
            self._old[package, version] = _release_before(wheels, version)
        # What each file was compared with, for its outcome.
        self.remarks: dict[Path, str] = {}
        self._known_api: dict[Hashable, list[Finding]] = {}

    def findings(self) -> Iterator[tuple[Path, Finding]]:
        """Yield what breaks the earlier release's users, with the file that it belongs to."""
        for (package, version), paths in self._new.items():
            if not (old := self._old[package, version]):
                place = (
                    f"on {self._releases.index}" if self._named == LATEST else f"in {self._named}"
                )
                self.remarks |= dict.fromkeys(paths, f"not compared: no earlier release {place}")
                continue
            earlier = old[0].name.version
            for path, each in self._compare(old, paths, f"{package} {earlier}"):
                is_announced = _announces(earlier, version) and each.code != MOST_MODULES.code
                yield path, _announced(each, version) if is_announced else each

    def published_findings(self) -> Iterator[tuple[Path, Finding]]:
        """Yield what PyPI would refuse because of the files that the index has already."""
        for release, paths in self._new.items() if self._is_on_index else ():
            listed = self._releases.listed(release[0])
            files = {each.name: each for each in listed if release_of(each.name) == release}
            times = [each.uploaded.astimezone(UTC) for each in files.values() if each.uploaded]
            for path in paths:
                if path.name in files:
                    if files[path.name].sha256 not in ("", sha256_of(path)):
                        yield path, PUBLISHED.at("", "The index has another file of this name")
                elif times and datetime.now(UTC) - min(times) > _OPEN_FOR_UPLOADS:
                    found = f"This version is from {min(times):%Y-%m-%d}, and takes no more files"
                    yield path, PUBLISHED.at("", found)

    def _compare(
        self, old: Sequence[Released], paths: Sequence[Path], label: str
    ) -> Iterator[tuple[Path, Finding]]:
        earlier = {each.name: each for each in old}
        names = {path: parse_file_name(path.name) for path in paths if not is_sdist(path)}
        pairs = pair_wheels(list(earlier), list(names.values()))
        required = [SpecifierSet(), SpecifierSet()]
        self.remarks |= dict.fromkeys(names, f"{label} has no such wheel to compare with")
        for path, name in names.items():
            if name not in pairs:
                continue
            try:
                new = read_wheel(path)
            except UnreadableError:
                del self.remarks[path]
                continue
            before = self._read(earlier[pairs[name]])
            required = [_requires_python(before), _requires_python(new)]
            self.remarks[path] = f"compared with {label}"
            yield from ((path, each) for each in check_files(before, new, label))
            yield from ((path, each) for each in self._api_findings(before, new, label))
        offers = Offer(list(earlier), required[0]), Offer(list(names.values()), required[1])
        for each in check_coverage(*offers, label):
            yield _holder(each, names) or paths[0], each

    def _read(self, wheel: Released) -> Wheel:
        try:
            return read_wheel(self._releases.path_of(wheel))
        except UnreadableError as error:
            raise UsageError(f"{error}. Give --since another release.") from error

    def _api_findings(self, old: Wheel, new: Wheel, label: str) -> list[Finding]:
        """Parse each source once: the wheels of a release mostly hold the same."""

        def content(wheel: Wheel) -> Hashable:
            members = source_members(wheel).items()
            texts = ((name, path) for name, path in members if path.endswith((".py", ".pyi")))
            return frozenset((name, wheel.files[path].digest) for name, path in texts)

        key = label, content(old), content(new)
        if key not in self._known_api:
            self._known_api[key] = [] if key[1] == key[2] else list(check_api(old, new, label))
        return self._known_api[key]


def release_of(file_name: str) -> _Release | None:
    """Return the package and the version in a wheel's or an sdist's file name."""
    try:
        name = parse_file_name(file_name)
    except DamageError:
        return parse_sdist_name(file_name)
    return name.package, name.version


def _release_before(wheels: Sequence[Released], version: Version) -> list[Released]:
    """Choose the newest final release before a version, or failing that the nearest other."""

    def rank(other: Version) -> tuple[bool, bool, bool, Version]:
        return other <= version, other < version, not other.is_prerelease, other

    versions = {each.name.version for each in wheels}
    return of_version(wheels, max(versions, key=rank)) if versions else []


def _announces(old: Version, new: Version) -> bool:
    def series(version: Version) -> tuple[int, int, int]:
        return version.epoch, version.major, 0 if version.major else version.minor

    return series(new) > series(old)


def _announced(found: Finding, version: Version) -> Finding:
    if found.severity != "error":
        return found
    message = found.message.removesuffix(lookup(found.code).remedy)
    return dataclasses.replace(
        found, severity="warning", message=f"{message}The version {version} announces this."
    )


def _requires_python(wheel: Wheel) -> SpecifierSet:
    stated = wheel.metadata.get("Requires-Python") if wheel.metadata else None
    return parse_specifiers(stated or "") or SpecifierSet()


def _holder(found: Finding, names: Mapping[Path, FileName]) -> Path | None:
    """Choose the wheel that reports a loss of the whole release: one for its platform, if any."""
    own = (
        p for p, name in names.items() if any(found.path in t.floors() for t in name.platform_tags)
    )
    return next(own, next(iter(names), None))
