"""Time the trainers of spoke-tokenizers beside their peers, and count their tokens on unseen text.

Run it with a Python that has spoke-tokenizers and wheelbench. It needs Linux.
"""

import argparse
import itertools
import json
import os
import platform
import statistics
import string
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import platformdirs
import uv
from standings import announce

from spoke_tokenizers import Tokenizer

HERE = Path(__file__).resolve().parent
OURS, REFERENCE = "spoke_tokenizers", "tokenizers"
VERSIONS = {"gigabpe": "0.1.0", "sentencepiece": "0.2.3", REFERENCE: "0.23.3"}
VOCAB_SIZE = 32000
RACES = {"BPE": [OURS, "gigabpe", REFERENCE], "Unigram": [OURS, "sentencepiece"]}
# These run in the first round only.
SLOW = {REFERENCE, "sentencepiece"}
MODELS = "BPE", "WordPiece", "Unigram", "WordLevel"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="+", type=Path, help="UTF-8 files")
    parser.add_argument("--rounds", type=int, default=5, help="samples per cell (default: 5)")
    parser.add_argument("--model", action="append", choices=MODELS, help="default: all")
    parser.add_argument(
        "--megabytes",
        type=int,
        help="grow the texts to this size, as in 100, with copies whose Latin letters are shifted; "
        "tokenizers then stays out, and so does the count of tokens",
    )
    parser.add_argument(
        "--patience",
        type=float,
        default=90,
        help="seconds until a slow peer is stopped (default: 90)",
    )
    arguments = parser.parse_args()
    if arguments.rounds < 1 or (arguments.megabytes is not None and arguments.megabytes < 1):
        parser.error("--rounds and --megabytes must be at least 1")
    for path in arguments.texts:
        try:
            if not path.read_text(encoding="utf-8").strip():
                parser.error(f"{path} has no text in it")
        except (OSError, UnicodeDecodeError) as error:
            parser.error(f"{path}: {error}")
    return arguments


def python_of_peers() -> Path:
    """The encoders' peers have another version of tokenizers, so these get their own venv."""
    cache = platformdirs.user_cache_path("wheelbench-peers")
    folder, command = cache / f"training-{platform.python_version()}", [uv.find_uv_bin(), "-q"]
    python, pins = folder / "bin" / "python", map("==".join, VERSIONS.items())
    subprocess.run([*command, "venv", "--allow-existing", "-p", sys.executable, folder], check=True)
    subprocess.run([*command, "pip", "install", "-p", python, *pins], check=True)
    return python


def train(
    peers: Path, library: str, model: str, out: Path, texts: list[Path], limit: float | None = None
) -> dict[str, float]:
    """Return no figures if it takes longer than `limit`."""
    print(f"{model} with {library}", file=sys.stderr)
    python = sys.executable if library == OURS else peers
    command = [python, "-P", HERE / "training_peer.py", library, model, str(VOCAB_SIZE), out]
    try:
        done = subprocess.run(
            [*command, *texts], capture_output=True, text=True, check=False, timeout=limit
        )
    except subprocess.TimeoutExpired:
        return {}
    if done.returncode:
        sys.exit(f"{library} failed on {model}:\n{done.stderr}")
    sample: dict[str, float] = json.loads(done.stdout.splitlines()[-1])
    return sample


def grown(texts: list[Path], size: int, folder: Path) -> list[Path]:
    """Plain copies would bring no new words, which more real text does."""
    whole, path = b"".join(text.read_bytes() for text in texts), folder / "grown.txt"
    letters = string.ascii_lowercase.encode()
    with path.open("wb") as file:
        for shift in itertools.cycle(range(len(letters))):
            copy = whole.translate(bytes.maketrans(letters, letters[shift:] + letters[:shift]))
            file.write(copy[: size - file.tell()].decode(errors="ignore").encode())
            if size - file.tell() < 4:
                break
    return [path]


def race(peers: Path, arguments: argparse.Namespace, folder: Path) -> None:
    texts, megabytes = arguments.texts, arguments.megabytes
    if megabytes:
        texts = grown(texts, megabytes * 10**6, folder)
    entrants = [
        (model, library)
        for model in arguments.model or MODELS
        for library in RACES.get(model, ())
        if not (megabytes and library == REFERENCE)
    ]
    samples = defaultdict(list)
    for number in range(arguments.rounds):
        for model, library in entrants[:: -1 if number % 2 else 1]:
            if number == 0 or not (library in SLOW or (megabytes and model == "Unigram")):
                limit = arguments.patience if library in SLOW else None
                sample = train(peers, library, model, folder / "out", texts, limit)
                samples[model, library].append(sample)

    def median(model: str, library: str, key: str) -> float:
        return statistics.median(sample[key] for sample in samples[model, library])

    def figures(model: str, library: str) -> list[str]:
        ours = median(model, OURS, "seconds")
        if not samples[model, library][0]:
            return [
                f"stopped at {arguments.patience:g}",
                "",
                "",
                f"over {arguments.patience / ours:.1f}",
            ]
        seconds, cpu, peak = (median(model, library, key) for key in ("seconds", "cpu", "peak"))
        return [f"{seconds:.2f}", f"{cpu:.2f}", f"{peak / 1e6:.0f}", f"{seconds / ours:.2f}"]

    rows = [
        [
            model,
            f"{library} {VERSIONS[library]}" if library in VERSIONS else "spoke-tokenizers",
            *figures(model, library),
            str(len(samples[model, library])),
        ]
        for model, library in entrants
    ]
    size = sum(text.stat().st_size for text in texts) / 1e6
    method = (
        f"{VOCAB_SIZE:,} tokens from {size:.1f} MB{', grown from shifted copies' * bool(megabytes)}"
        f", from files to a saved file, on {len(os.sched_getaffinity(0))} CPUs. BPE is byte-level. "
        "Medians of alternating runs, each in a new process."
    )
    headings = "Model", "Library", "Seconds", "CPU seconds", "Peak, MB", "Time over ours", "Runs"
    suffix = f"-{megabytes}" if megabytes else ""
    if rows:
        announce(f"training{suffix}", f"Training on {size:.0f} MB", method, headings, rows)


def count_unseen(peers: Path, arguments: argparse.Namespace, folder: Path) -> None:
    seen, unseen = folder / "seen.txt", list[str]()
    with seen.open("w", encoding="utf-8", newline="") as file:
        for text in arguments.texts:
            lines = text.read_text(encoding="utf-8-sig").splitlines(keepends=True)
            file.writelines(lines[: len(lines) // 2])
            unseen += lines[len(lines) // 2 :]
    rows = []
    for model in arguments.model or MODELS:
        counts = []
        for library in OURS, REFERENCE:
            train(peers, library, model, folder / "out", [seen])
            counts.append(len(Tokenizer.from_file(folder / "out").encode_ids(unseen)[0]))
        rows.append([model, *(f"{count:,}" for count in counts), f"{counts[0] / counts[1]:.4f}"])
    method = f"{VOCAB_SIZE:,} tokens, learned from each text's first half and run on its second."
    headings = "Model", "spoke-tokenizers", f"tokenizers {VERSIONS[REFERENCE]}", "Ratio"
    announce("training-tokens", "Tokens on unseen text", method, headings, rows)


def main() -> None:
    arguments, peers = parse_arguments(), python_of_peers()
    with tempfile.TemporaryDirectory() as folder:
        race(peers, arguments, Path(folder))
        if not arguments.megabytes:
            count_unseen(peers, arguments, Path(folder))


if __name__ == "__main__":
    main()
