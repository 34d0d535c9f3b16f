"""Time five models' split patterns, which run on tables, beside a built-in scanner and the peers.

Each has DeepSeek's vocabulary, so only the pattern differs. Run it as tokenizer.py is run.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from standings import announce
from tokenizer import HERE, ONE_THREAD, OURS, documents, python_of_peers
from tokenizer_files import path_of

import spoke_tokenizers
from spoke_tokenizers.patterns.known import NAMED

sys.path.append(str(HERE.parents[1] / "packages/tokenizers/tests"))

from model_patterns import PATTERNS, splitting_by

SCANNER = "Llama 3 (a scanner)"
PEERS = "tokenizers", "gigatoken", "fastokens", "splintr"


def sample(python: Path | str, library: str, tokenizer: Path, texts: Path) -> dict | None:
    """None if the library cannot run this pattern."""
    command = [python, "-P", HERE / "tokenizer_peer.py", library, tokenizer, texts, "batch"]
    done = subprocess.run(
        command, env=os.environ | ONE_THREAD, capture_output=True, check=library == OURS
    )
    return None if done.returncode else json.loads(done.stdout)


def fastest_peer(python: Path, tokenizer: Path, texts: Path) -> str | None:
    """Of those that give our ids, by the better of two samples."""
    expected, seconds = sample(sys.executable, OURS, tokenizer, texts)["digests"], {}
    for peer in PEERS * 2:
        if (found := sample(python, peer, tokenizer, texts)) and found["digests"] == expected:
            seconds[peer] = min(found["batch"], seconds.get(peer, math.inf))
    return min(seconds, key=seconds.__getitem__, default=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="+", type=Path, help="UTF-8 files")
    parser.add_argument("--rounds", type=int, default=7, help="samples per cell (default: 7)")
    arguments = parser.parse_args()
    peers, tokenizer = python_of_peers(), spoke_tokenizers.Tokenizer.from_file(path_of("deepseek"))
    own, rows = tokenizer.pre_tokenizer, []
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        files, cut = {}, Path(folder, "documents")
        for name, make in {SCANNER: splitting_by(NAMED["llama3"]), **PATTERNS}.items():
            tokenizer.pre_tokenizer = own if name == "DeepSeek" else make(spoke_tokenizers)
            files[name] = Path(folder, f"{len(files)}.json")
            tokenizer.save(files[name], pretty=False)
        for text in arguments.texts:
            cut.write_text(json.dumps([each.decode() for each in documents(text.read_bytes())]))
            megabytes = text.stat().st_size / 1e6
            for name in PATTERNS:
                peer = fastest_peer(peers, files[name], cut)
                entrants = [(sys.executable, OURS, files[each]) for each in (name, SCANNER)]
                entrants += [(peers, peer, files[name])] if peer else []
                turns = [
                    [sample(*each, cut)["batch"] for each in entrants]
                    for _ in range(arguments.rounds)
                ]
                speed = megabytes / statistics.median(turn[0] for turn in turns)
                share, *lead = (
                    f"{statistics.median(turn[side] / turn[0] for turn in turns):.2f}"
                    for side in range(1, len(entrants))
                )
                rows.append(
                    [text.stem, name, f"{speed:.0f}", share, peer or "none", *(lead or "-")]
                )
    headings = ["Text", "Pattern", "MB/s", "Of a scanner's speed", "Fastest peer", "Over that peer"]
    method = f"A first pass in a new process, on one thread; medians of {arguments.rounds}."
    announce("tokenizer-patterns", "Patterns on tables", method, headings, rows)


if __name__ == "__main__":
    main()
