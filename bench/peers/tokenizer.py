# /// script
# requires-python = ">=3.11"
# dependencies = ["huggingface-hub>=1", "platformdirs>=4", "py-cpuinfo2>=10", "uv>=0.13"]
# ///
"""Time spoke-tokenizers beside its peers with gpt2, on one core, and check that the ids agree."""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import cpuinfo
import platformdirs
import uv
from huggingface_hub import hf_hub_download

HERE = Path(__file__).resolve().parent
PACKAGE = HERE.parent.parent / "packages" / "tokenizers"
ONE_THREAD = {"RAYON_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}


class Library(NamedTuple):
    label: str
    loader: str
    requirements: tuple[str, ...]


class Sample(NamedTuple):
    first: float
    warm: float
    digests: list[str]


Samples = dict[tuple[Library, Path], list[Sample]]

REFERENCE = Library("tokenizers 0.23.3", "tokenizers-0", ("tokenizers==0.23.3",))
PEERS = (
    Library("tokenizers 1.0.0", "tokenizers-1", ("tokenizers==1.0.0",)),
    Library("gigatoken 0.10.0", "gigatoken", ("gigatoken==0.10.0",)),
    Library("fastokens 0.3.5", "fastokens", ("fastokens==0.3.5",)),
    Library("tiktoken 0.14.0", "tiktoken", ("tiktoken==0.14.0", "numpy")),
    REFERENCE,
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="+", type=Path, help="UTF-8 text files")
    parser.add_argument("--wheel", type=Path, help="time this wheel (default: build the source)")
    parser.add_argument("--rounds", type=int, default=5, help="samples per cell (default: 5)")
    arguments = parser.parse_args()
    if not hasattr(os, "sched_setaffinity"):
        parser.error("this system cannot pin a process to a core")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    for path in arguments.texts:
        if not path.is_file() or path.stat().st_size == 0:
            parser.error(f"{path} is not a file with text in it")
    return arguments


def install(library: Library) -> Path:
    """Each library has its own environment, since two of them are versions of one package."""
    print(f"installing {library.label}", file=sys.stderr)
    cache = platformdirs.user_cache_path("wheelbench-peers")
    folder = cache / f"{library.loader}-{platform.python_version()}"
    python = folder / "bin" / "python"
    command = [uv.find_uv_bin(), "--quiet"]
    subprocess.run([*command, "venv", "--allow-existing", "-p", sys.executable, folder], check=True)
    # uv does not notice a change to C++ sources.
    options = ["-p", str(python), "--reinstall-package", "spoke-tokenizers"]
    subprocess.run([*command, "pip", "install", *options, *library.requirements], check=True)
    return python


def start(python: Path, library: Library, tokenizer_path: str) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [python, "-P", HERE / "tokenizer_peer.py", library.loader, tokenizer_path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, **ONE_THREAD},
        text=True,
    )


def sample(library: Library, worker: subprocess.Popen[str], text: Path) -> Sample:
    assert worker.stdin is not None
    assert worker.stdout is not None
    print(json.dumps(str(text)), file=worker.stdin, flush=True)
    answer = worker.stdout.readline()
    if not answer:
        sys.exit(f"{library.label} failed on {text}")
    return Sample(**json.loads(answer))


def measure(pythons: dict[Library, Path], texts: list[Path], rounds: int) -> Samples:
    tokenizer_path = hf_hub_download("openai-community/gpt2", "tokenizer.json")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    workers = [(library, start(pythons[library], library, tokenizer_path)) for library in pythons]
    samples: Samples = defaultdict(list)
    try:
        for number in range(1, rounds + 1):
            print(f"round {number} of {rounds}", file=sys.stderr)
            for text in texts:
                for library, worker in workers:
                    samples[library, text].append(sample(library, worker, text))
            workers.append(workers.pop(0))
    finally:
        for _, worker in workers:
            worker.communicate()
    return samples


def differing_documents(samples: Samples, library: Library, text: Path) -> int:
    expected = samples[REFERENCE, text][0].digests
    return max(
        sum(ours != theirs for ours, theirs in zip(taken.digests, expected, strict=True))
        for taken in samples[library, text]
    )


def speeds(taken: list[Sample], text: Path) -> str:
    megabytes = text.stat().st_size / 1e6
    first = statistics.median(one.first for one in taken)
    warm = statistics.median(one.warm for one in taken)
    return f"{megabytes / first:.1f} / {megabytes / warm:.1f}"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |")


def main() -> None:
    arguments = parse_arguments()
    texts: list[Path] = arguments.texts
    ours = Library("spoke-tokenizers", "spoke", (str((arguments.wheel or PACKAGE).resolve()),))
    pythons = {library: install(library) for library in (ours, *PEERS)}
    ask_isa = "import spoke_tokenizers; print(spoke_tokenizers.active_isa())"
    isa = subprocess.check_output([pythons[ours], "-c", ask_isa], text=True).strip()
    samples = measure(pythons, texts, arguments.rounds)

    cpu = cpuinfo.get_cpu_info().get("brand_raw", platform.machine())
    print(f"{cpu} ({isa}), one core; {platform.system()}; Python {platform.python_version()}.")
    print(f"gpt2, 4 KB documents. MB/s, first pass / warm; median of {arguments.rounds}.\n")
    print_row("library", *(text.name for text in texts), f"ids against {REFERENCE.label}")
    print_row(*["---"] * (len(texts) + 2))
    differences = {
        library: sum(differing_documents(samples, library, text) for text in texts)
        for library in pythons
    }
    for library, count in differences.items():
        cells = [speeds(samples[library, text], text) for text in texts]
        print_row(library.label, *cells, f"{count} documents differ" if count else "equal")
    if any(differences.values()):
        sys.exit("the ids do not agree")


if __name__ == "__main__":
    main()
