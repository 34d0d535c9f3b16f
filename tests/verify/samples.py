"""Tags and file names that go together, and the codes that a draft gets."""

import json
import tempfile
from pathlib import Path

from forge import Draft
from wheelbench.results import Finding
from wheelbench.verify import verify_paths

LINUX, LINUX_SO = "cp312-cp312-manylinux_2_17_x86_64", "demo/_fast.cpython-312-x86_64-linux-gnu.so"
MUSL, MUSL_SO = "cp312-cp312-musllinux_1_2_x86_64", "demo/_fast.cpython-312-x86_64-linux-musl.so"
MAC, MAC_SO = "cp312-cp312-macosx_11_0_arm64", "demo/_fast.cpython-312-darwin.so"
WINDOWS, PYD = "cp312-cp312-win_amd64", "demo/_fast.cp312-win_amd64.pyd"
INFO = "demo-1.0.dist-info"


def findings(wheel: Draft | bytes) -> tuple[Finding, ...]:
    """Verify a draft, or the bytes of a pure wheel."""
    name = wheel.file_name if isinstance(wheel, Draft) else Draft().file_name
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(wheel.to_bytes() if isinstance(wheel, Draft) else wheel)
        return verify_paths([path])[0].findings


def codes(wheel: Draft | bytes) -> str:
    """The distinct codes, sorted, with spaces between them."""
    return " ".join(sorted({finding.code for finding in findings(wheel)}))


def native(tag: str, files: dict[str, bytes | str], *metadata: str) -> str:
    """The codes of a wheel with this tag and these files, which are executable."""
    draft = Draft(tag=tag, files=files, metadata=metadata)
    draft.modes = dict.fromkeys(files, 0o100755)
    return codes(draft)


def bom(version="1.6", **component):
    """A CycloneDX document with one component."""
    library = {"type": "library", "name": "zlib", "version": "1", **component}
    header = {"bomFormat": "CycloneDX", "specVersion": version, "version": 1}
    return json.dumps({**header, "components": [library]})
