"""The ways in which reading fails."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wheelbench.errors import WheelbenchError

FaultKind = Literal["name", "unreadable", "limit", "layout", "header", "data", "crc"]


@dataclass(frozen=True, slots=True)
class Fault:
    """Damage to an archive. `path` names the member, or is empty for the whole."""

    kind: FaultKind
    path: str
    detail: str


class DamageError(Exception):
    """Bytes that break their format. It never leaves this layer, which knows the file."""

    def __init__(self, detail: str, kind: FaultKind = "unreadable") -> None:
        super().__init__(detail)
        self.kind = kind


class UnreadableError(WheelbenchError):
    """A wheel or a RECORD from which no facts can be had."""

    def __init__(self, path: Path, cause: str, kind: FaultKind = "unreadable") -> None:
        super().__init__(f"{path}: {cause}")
        self.path = path
        self.fault = Fault(kind, "", cause)

    def __reduce__(self) -> tuple[object, ...]:
        return UnreadableError, (self.path, self.fault.detail, self.fault.kind)
