"""What each wheel in an output folder was built from, and whether that is the present source."""

import contextlib
import dataclasses
import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from wheelbench.errors import UsageError
from wheelbench.schema import restore
from wheelbench.storage import sha256_of, write_text
from wheelbench.workspace.discovery import Workspace
from wheelbench.workspace.inputs import Input, SourceStates
from wheelbench.workspace.mentions import build_scripts
from wheelbench.workspace.output import mark_as_output
from wheelbench.workspace.package import Package

_FORMAT = 1
_REPORT = re.compile(
    r".*\.(log|out)"
    r"|(build|coverage|junit|log|out|plan|report|result|verify)\w*\.(json|txt|xml)"
)


@dataclass(frozen=True)
class BuildRecord:
    """One wheel's source. `inputs` maps `KIND:NAME` to a state, `siblings` a wheel to its hash."""

    format: int
    package: str
    target: str
    sha256: str
    sources: str
    inputs: Mapping[str, str]
    siblings: Mapping[str, str]

    @property
    def states(self) -> dict[Input, str]:
        """The state that each input was in."""
        return {Input(*key.split(":", 1)): state for key, state in self.inputs.items()}


def write_record(
    out: Path,
    wheel: Path,
    root: Path,
    package: Package,
    target: str,
    inputs: Iterable[Input],
    siblings: Iterable[Path],
) -> None:
    """Record that a wheel was built from the source as it is now."""
    states = _states(root, package)
    record = BuildRecord(
        format=_FORMAT,
        package=package.name,
        target=target,
        sha256=sha256_of(wheel),
        sources=states.of_files(package.declared_inputs),
        inputs={":".join(item): states.of(item) for item in sorted(inputs) if item.is_source},
        siblings={path.name: sha256_of(path) for path in siblings},
    )
    mark_as_output(out / "records")
    write_text(_path(out, wheel.name), json.dumps(dataclasses.asdict(record)))


def drop_records(out: Path, package: Package, target: str) -> None:
    """Have no earlier wheel of a package and target count as current."""
    for name, record in read_records(out).items():
        if (record.package, record.target) == (package.name, target):
            _path(out, name).unlink(missing_ok=True)


def read_records(out: Path) -> dict[str, BuildRecord]:
    """Return each wheel's record, by the wheel's name. A damaged one is as good as none."""
    records = {}
    for path in (out / "records").glob("*.json"):
        with contextlib.suppress(OSError, ValueError, UsageError):
            record = restore(BuildRecord, json.loads(path.read_bytes()), path)
            if record.format == _FORMAT:
                records[path.stem] = record
    return records


def current_wheels(workspace: Workspace, out: Path) -> list[Path]:
    """Return the wheels of an output folder that were built from the present source.

    Raise if one of those has been changed since.
    """
    records = read_records(out)
    states = {name: _states(workspace.root, each) for name, each in workspace.packages.items()}

    def is_current(name: str, sha256: str) -> bool:
        record = records.get(name)
        if record is None or record.sha256 != sha256 or record.package not in states:
            return False
        now = states[record.package]
        return (
            now.of_files(workspace.packages[record.package].declared_inputs) == record.sources
            and all(now.of(item) == state for item, state in record.states.items())
            and all(is_current(*sibling) for sibling in record.siblings.items())
        )

    paths = (out / "wheels" / name for name in sorted(records))
    wheels = [p for p in paths if p.is_file() and is_current(p.name, records[p.name].sha256)]
    for wheel in wheels:
        if sha256_of(wheel) != records[wheel.name].sha256:
            raise UsageError(
                f"{wheel} has changed since it was built. Build it again, or remove it."
            )
    return wheels


def no_source(root: Path, package: Package) -> Callable[[Path], bool]:
    """Return a test for what is written about the wheels, and so cannot outdate them.

    That is the manifests, and a log or report beside pyproject.toml that no build script names.
    """
    manifests = (root / package.settings.manifests).resolve()
    is_apart = manifests.is_relative_to(root) and not package.folder.is_relative_to(manifests)
    scripts = " ".join(build_scripts(package).values())

    def test(path: Path) -> bool:
        if _REPORT.fullmatch(path.name) and path.parent == package.folder:
            return path.name not in scripts and f"*{path.suffix}" not in scripts
        return is_apart and path.is_relative_to(manifests)

    return test


def _states(root: Path, package: Package) -> SourceStates:
    return SourceStates(package.folder, no_source(root, package))


def _path(out: Path, wheel: str) -> Path:
    return out / "records" / f"{wheel}.json"
