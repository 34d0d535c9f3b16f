"""What made a wheel, as the SBOM that the build step added records it."""

import json
from dataclasses import dataclass

from wheelbench.wheel import Wheel

SBOM_PATH = "sboms/wheelbench.cdx.json"
SBOM_FORMAT = 1
BUILDER_PROPERTY = "wheelbench:builder"
TOOLCHAIN_PROPERTY = "wheelbench:toolchain"
# An image of an ordinary distribution, which is made for no manylinux or musllinux policy.
PLAIN_IMAGE = "plain-image"


@dataclass(frozen=True)
class Origin:
    """A wheel's builder and toolchain, which are empty if it was built by something else."""

    builder: str = ""
    toolchain: str = ""
    components: frozenset[str] = frozenset()

    @property
    def is_host_build(self) -> bool:
        """Whether it came from whichever compiler and libraries a machine happens to have."""
        # On macOS and Windows cibuildwheel uses the machine's compiler too, but sets the floor.
        return (self.builder, self.toolchain) == ("local", "host") or self.toolchain == PLAIN_IMAGE


def origin_of(wheel: Wheel) -> Origin:
    """Read a wheel's origin. A damaged SBOM says nothing, and is the verifier's to report."""
    try:
        document = json.loads(wheel.documents[f"{wheel.dist_info}/{SBOM_PATH}"])
        values = {each["name"]: each["value"] for each in document["metadata"]["properties"]}
        components = frozenset(each["name"] for each in document.get("components", ()))
        return Origin(values[BUILDER_PROPERTY], values[TOOLCHAIN_PROPERTY], components)
    except (KeyError, TypeError, ValueError, RecursionError):
        return Origin()
