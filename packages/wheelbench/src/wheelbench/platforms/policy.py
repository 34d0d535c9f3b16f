"""What manylinux and musllinux systems supply, from auditwheel's data."""

import importlib.util
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from wheelbench.errors import MissingToolError
from wheelbench.platforms.tags import PlatformTag

GLIBC = re.compile(r"libc\.so\.6|ld-linux[\w.-]*\.so\.\d|ld64\.so\.\d|ld\.so\.1")
MUSL = re.compile(r"libc\.so|(?:libc\.musl|ld-musl)-[\w-]+\.so\.1")
# musl is all of these in one file, and its loader answers for their names.
_MUSL_PARTS = re.compile(r"lib(?:pthread|rt|m|dl|util|xnet)\.so(?:\.\d+)?")


@dataclass(frozen=True)
class Policy:
    """The libraries, symbol versions and symbols that a platform has or lacks."""

    family: str
    libraries: frozenset[str]
    # Such as "GLIBCXX" to {"3.4", "3.4.1"}. Empty if the data has nothing for the platform.
    versions: Mapping[str, frozenset[str]]
    # By library, the symbols that some of its builds lack.
    unportable: Mapping[str, frozenset[str]]

    def supplies(self, library: str) -> bool:
        """Whether every system of this platform has the library."""
        if library in self.libraries:
            return True
        if self.family == "musllinux":
            return bool(MUSL.fullmatch(library) or _MUSL_PARTS.fullmatch(library))
        return bool(GLIBC.fullmatch(library))


@cache
def policy_for(tag: PlatformTag) -> Policy:
    """The newest policy that is not newer than the tag. Plain `linux` gets the newest of all."""
    family = "musllinux" if tag.family.name == "musllinux" else "manylinux"
    architecture = tag.architectures[0]
    policies = _load(family)
    known = [v for v, policy in policies.items() if policy["symbol_versions"].get(architecture)]
    candidates = known or list(policies)
    older = [version for version in candidates if not tag.version or version <= tag.version]
    policy = policies[max(older, default=min(candidates))]
    is_covered = bool(tag.version) and tag.version <= max(candidates)
    versions = policy["symbol_versions"].get(architecture, {}) if is_covered else {}
    return Policy(
        family,
        frozenset(policy["lib_whitelist"]),
        {name: frozenset(numbers) for name, numbers in versions.items()},
        {library: frozenset(names) for library, names in policy["blacklist"].items()},
    )


@cache
def _load(family: str) -> dict[tuple[int, ...], Any]:
    # Importing auditwheel is slow, and works on Linux only.
    package = importlib.util.find_spec("auditwheel")
    if package is None or package.origin is None:
        raise MissingToolError("The manylinux policies are missing. Run: pip install auditwheel")
    data = Path(package.origin).with_name("policy") / f"{family}-policy.json"
    return {
        tuple(map(int, policy["name"].split("_")[1:])): policy
        for policy in json.loads(data.read_bytes())
        if policy["name"] != "linux"
    }
