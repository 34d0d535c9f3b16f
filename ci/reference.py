"""Verify four public wheels against the RECORDs in manifests/reference/. Needs pip."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import wheelbench
from wheelbench.cli.output import conclude
from wheelbench.storage import copy_into, sha256_of, tools_folder

RECORDS = Path(__file__).resolve().parent.parent / "manifests" / "reference"


@dataclass(frozen=True)
class Reference:
    """A wheel on PyPI, and the warnings that it is known to deserve: a code, and words of each."""

    wheel: str
    sha256: str
    record: str
    warnings: tuple[tuple[str, str], ...] = ()


REFERENCES = (
    Reference(
        "bpe_knockout-2024.3.1-py3-none-any.whl",
        "7596502fe1fcb0e81d7e101f98c972a859cdd66497bfb5638f81619333621f7e",
        "bpe_knockout-2024.3.1-py3-none-any.RECORD",
    ),
    Reference(
        "onnxruntime_genai-0.12.1-cp312-cp312-manylinux_2_28_x86_64.whl",
        "5e5ea693d012f33684ce7d28fc2852c131758897140c7c8a8b0a22a7eb53c1fd",
        "onnxruntime_genai-0.12.1-cp312-manylinux_x86_64.RECORD",
        (("binary-debug-data", "153 MB"), ("binary-build-path", "RUNPATH")),
    ),
    Reference(
        "pytorch_tokenizers-1.1.0-cp311-cp311-manylinux_2_27_aarch64.manylinux_2_28_aarch64.whl",
        "3061b907d6dd4b2f31d555a925896c28fe12dffc1e80e9e3896ef8f9faa94310",
        "pytorch_tokenizers-1.1.0-cp311-manylinux_aarch64.RECORD",
    ),
    Reference(
        "tokenizers_villm-0.23.0-cp310-abi3-win_amd64.whl",
        "33d65026d51a87b7b707245a8301e919e50f9dad552f05cabda1a05d764397d7",
        "tokenizers_villm-0.23.0-win_amd64.RECORD",
    ),
)


def fetch(reference: Reference, folder: Path) -> Path:
    """Return the wheel, downloaded unless the folder holds it intact."""
    path = folder / reference.wheel
    if path.is_file() and sha256_of(path) == reference.sha256:
        return path
    name, version, python, abi, platforms = path.stem.split("-")
    print(f"Downloading {reference.wheel}", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        pinned = Path(scratch, "requirements.txt")
        pinned.write_text(f"{name}=={version} --hash=sha256:{reference.sha256}\n")
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        command += ["--disable-pip-version-check", "--only-binary", ":all:"]
        command += ["--python-version", python[2:] if python.startswith("cp") else "311"]
        command += ["--abi", abi, "--platform", platforms.split(".")[-1]]
        command += ["--dest", scratch, "--requirement", str(pinned)]
        if subprocess.run(command, check=False).returncode:
            sys.exit(f"pip could not download {reference.wheel}.")
        return copy_into(Path(scratch, reference.wheel), folder)


def unreported(reference: Reference, outcome: wheelbench.Outcome) -> list[str]:
    """Return a sentence for each known fault that the verifier passed over."""
    return [
        f"{reference.wheel} should have a {code} finding that says {words!r}."
        for code, words in reference.warnings
        if not any(each.code == code and words in each.message for each in outcome.findings)
    ]


def main() -> int:
    """Return 0 if each wheel is its release, has no error, and has its known warnings."""
    outcomes, missed = [], []
    for reference in REFERENCES:
        wheel = fetch(reference, tools_folder() / "reference")
        [outcome] = wheelbench.verify_wheels(wheel, against=RECORDS / reference.record).outcomes
        outcomes.append(outcome)
        missed += unreported(reference, outcome)
    code = conclude(wheelbench.Result(tuple(outcomes)), "text")
    for sentence in missed:
        print(sentence, file=sys.stderr)
    return 1 if missed else code


if __name__ == "__main__":
    sys.exit(main())
