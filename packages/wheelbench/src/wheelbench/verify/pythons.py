"""What the Python and ABI parts of a tag promise, and which extension files that Python imports."""

import re
from dataclasses import dataclass

from packaging.tags import Tag

from wheelbench.platforms import PlatformTag


@dataclass(frozen=True)
class Python:
    """`implementation` is "cp", "pp", "py" and so on. `version` may have one number only."""

    implementation: str
    version: tuple[int, ...]
    abi: str

    @property
    def is_stable(self) -> bool:
        """Whether it stands for a stable ABI, and so for every later version too."""
        return self.abi in ("abi3", "abi3t")

    @property
    def is_exact(self) -> bool:
        """Whether it stands for one minor version of one implementation."""
        return self.implementation != "py" and len(self.version) == 2 and not self.is_stable

    @property
    def is_free_threaded(self) -> bool:
        """Whether it runs without the GIL."""
        return re.fullmatch(r"abi3t|cp\d+td?", self.abi) is not None

    @property
    def digits(self) -> str:
        """The version as file names spell it, such as "313t"."""
        return "".join(map(str, self.version)) + ("t" if self.is_free_threaded else "")

    def imports(self, marker: str, platform: PlatformTag) -> bool:
        """Whether it imports NAME.MARKER.so, or NAME.MARKER.pyd on Windows."""
        if self.implementation == "pp":
            return marker.startswith((f"pypy{self.digits}-", "pypy3-", "pypy-"))
        if self.implementation != "cp":
            return not marker.startswith(("cp", "abi3"))
        if not marker:
            return True
        if platform.family.extension_ending == "pyd":
            return not self.is_stable and marker == f"cp{self.digits}-{platform.text}"
        if stable := re.fullmatch(r"abi3(t?)(-.+)?", marker):
            if (stable[1] or stable[2]) and self.version < (3, 15):
                return False
            return bool(stable[1]) or not self.is_free_threaded
        own = re.fullmatch(rf"cpython-{self.digits}(d?)[mu]*(?:-(.+))?", marker)
        if own is None or self.is_stable:
            return False
        # Only a debug build of Python imports one of an extension.
        if own[1] and not re.match(r"cp\d+t?d", self.abi):
            return False
        return platform.has_triplet(own[2] or "", self.version)


def parse_python(tag: Tag) -> Python:
    """Parse the first two parts of a tag."""
    match = re.fullmatch(r"([a-z]+)([0-9])_?([0-9]{0,3})", tag.interpreter)
    if not match:
        return Python(tag.interpreter, (), tag.abi)
    return Python(match[1], tuple(int(part) for part in match.groups()[1:] if part), tag.abi)
