"""Time spoke-tokenizers beside its peers, on one core, and count the documents whose ids differ.

Run it with a Python that has spoke-tokenizers, wheelbench and pytest. It needs Linux.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs
import uv
from standings import announce
from tokenizer_files import gather

from spoke_tokenizers import active_isa

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

from inputs import documents  # noqa: E402

ONE_THREAD = {"RAYON_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
OURS = "spoke_tokenizers"
PEERS = {
    "tokenizers": "tokenizers==1.0.0",
    "gigatoken": "gigatoken==0.10.0",
    "fastokens": "fastokens==0.3.5",
    "nanotoken": "nanotoken==0.1.0",
    "splintr": "splintr-rs==0.22.0",
    "sentencepiece": "sentencepiece==0.2.3",
    "tiktoken": "tiktoken==0.14.0",
}
# The first of each model is the one that the others are held against.
ENTRANTS = {
    "gpt2": f"{OURS}:json tokenizers:json gigatoken:json fastokens:json splintr:json",
    "Llama 3": f"{OURS}:json {OURS}:compiled tokenizers:json gigatoken:json fastokens:json "
    "tiktoken:ranks",
    "BERT": f"{OURS}:json tokenizers:json nanotoken:json splintr:json",
    "T5": f"{OURS}:json tokenizers:json splintr:json sentencepiece:pieces",
    "Mistral v1": f"{OURS}:pieces gigatoken:pieces sentencepiece:pieces",
}


class Entrant(NamedTuple):
    model: str
    library: str
    kind: str

    def __str__(self) -> str:
        name = PEERS.get(self.library, "spoke-tokenizers").replace("==", " ")
        return name + {"compiled": ", compiled", "ranks": ", rank file"}.get(self.kind, "")


# By entrant and text. None stands for the short calls and decoding.
Samples = dict[tuple[Entrant, Path | None], list[dict[str, Any]]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="+", type=Path, help="UTF-8 files; calls use the first")
    parser.add_argument("--rounds", type=int, default=5, help="samples per cell (default: 5)")
    parser.add_argument("--model", action="append", choices=ENTRANTS, help="default: all")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    for path in arguments.texts:
        if not path.is_file() or path.stat().st_size == 0:
            parser.error(f"{path} is not a file with text in it")
    return arguments


def python_of_peers() -> Path:
    folder = platformdirs.user_cache_path("wheelbench-peers") / platform.python_version()
    command, python = [uv.find_uv_bin(), "--quiet"], folder / "bin" / "python"
    subprocess.run([*command, "venv", "--allow-existing", "-p", sys.executable, folder], check=True)
    subprocess.run([*command, "pip", "install", "-p", python, "numpy", *PEERS.values()], check=True)
    return python


def measure(entrants: list[Entrant], texts: list[Path], rounds: int, folder: Path) -> Samples:
    files, peers = gather(folder), python_of_peers()
    cut = {text: folder / f"documents-{index}" for index, text in enumerate(texts)}
    for text, path in cut.items():
        path.write_text(json.dumps([each.decode() for each in documents(text.read_bytes())]))
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    samples: Samples = defaultdict(list)
    for number in range(rounds):
        print(f"round {number + 1} of {rounds}", file=sys.stderr)
        for text in *texts, None:
            for entrant in entrants[:: -1 if number % 2 else 1]:
                python = sys.executable if entrant.library == OURS else peers
                given = files[entrant.model][entrant.kind], cut[text or texts[0]]
                command = [python, "-P", HERE / "tokenizer_peer.py", entrant.library, *given]
                job = "batch" if text else "calls"
                answer = subprocess.check_output([*command, job], env=os.environ | ONE_THREAD)
                samples[entrant, text].append(json.loads(answer))
    return samples


def main() -> None:
    arguments = parse_arguments()
    texts: list[Path] = arguments.texts
    entrants = [
        Entrant(model, *word.split(":"))
        for model in arguments.model or ENTRANTS
        for word in ENTRANTS[model].split()
    ]
    with tempfile.TemporaryDirectory() as folder:
        samples = measure(entrants, texts, arguments.rounds, Path(folder))

    def median(entrant: Entrant, key: str, *among: Path | None) -> float:
        return statistics.median(each[key] for text in among for each in samples[entrant, text])

    rows, leads = [], []
    for entrant in entrants:
        ours, *others = (each for each in entrants if each.model == entrant.model)
        speeds = [text.stat().st_size / 1e6 / median(entrant, "batch", text) for text in texts]
        digests = ((samples[each, t][0]["digests"] for each in (entrant, ours)) for t in texts)
        differing = sum(a != b for pair in digests for a, b in zip(*pair, strict=True))
        cells = [f"{speed:.1f}" for speed in speeds]
        cells += [f"{median(entrant, key, None) * 1e6:.1f}" for key in ("short", "back")]
        cells += [f"{1e-6 / median(entrant, 'decode', None):.0f}"]
        cells += [f"{median(entrant, 'load', *texts, None) * 1e3:.0f}", str(differing)]
        rows.append([entrant.model, str(entrant), *cells])
        for text in texts if entrant == ours else ():
            best = min(median(each, "batch", text) for each in others if each.library != OURS)
            leads.append(best / median(ours, "batch", text))
    headings = ["Model", "Library", *(f"{text.stem}, MB/s" for text in texts), "Short, µs"]
    headings += ["Short decode, µs", "Decode, MB/s", "Load, ms", "Documents that differ"]
    lead = f"{statistics.geometric_mean(leads):.2f} times as fast as each cell's fastest peer"
    method = (
        "Each sample in a new process, on one thread and 4 KB documents; "
        f"medians of {arguments.rounds}. "
        f"In the geometric mean, spoke-tokenizers ({active_isa()}) is {lead}, "
        f"and at least {min(leads):.2f} times."
    )
    announce("tokenizers", "Tokenizers", method, headings, rows)


if __name__ == "__main__":
    main()
