"""What the one toolchain gives to the adapter of each backend."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from wheelbench.build.zig.python import TargetPython
from wheelbench.platforms.zig import ZigTarget
from wheelbench.target import Target


@dataclass(frozen=True)
class CrossKit:
    """The tools of one build. An adapter writes its files to `folder`.

    `programs` has `cc`, `c++`, `ar`, `lib`, `ranlib`, `strip`, `rust-linker` and `run`. The last
    starts a program for the target, if `can_run`. `site` holds the target's own packages.
    """

    target: Target
    zig: ZigTarget
    python: TargetPython
    programs: Mapping[str, Path]
    can_run: bool
    folder: Path
    site: Path
