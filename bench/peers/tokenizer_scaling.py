"""How spoke-tokenizers scales: from one thread to two, and with the length of one word.

Run it as tokenizer.py is run.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from standings import announce
from tokenizer_files import gather

from spoke_tokenizers import Tokenizer

sys.path.append(str(Path(__file__).resolve().parents[1]))

from inputs import documents

LARGE = 100_000_000


def seconds(tokenizer: Tokenizer, texts: Sequence[bytes], threads: int) -> float:
    """As on a newly loaded tokenizer, with strings that Python has not yet turned into UTF-8."""
    tokenizer.reset_cache()
    strings = [text.decode() for text in texts]
    started = time.perf_counter()
    tokenizer.encode_ids(strings, threads)
    return time.perf_counter() - started


def gain(tokenizer: Tokenizer, texts: Sequence[bytes], rounds: int) -> str:
    pairs = [[seconds(tokenizer, texts, threads) for threads in (1, 2)] for _ in range(rounds)]
    return f"{statistics.median(one / two for one, two in pairs):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="+", type=Path, help="UTF-8 files")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    once = b"".join(path.read_bytes() for path in arguments.texts)
    large = (once * (LARGE // len(once) + 1))[:LARGE].rpartition(b"\n")[0]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for model, files in gather(Path(folder)).items():
            load = Tokenizer.from_file if "json" in files else Tokenizer.from_sentencepiece
            tokenizer = load(files.get("json") or files["pieces"])
            cases = documents(once), documents(large), [large]
            gains = [gain(tokenizer, texts, arguments.rounds) for texts in cases]
            words = [seconds(tokenizer, [b"a" * 10**power], 1) for power in (5, 6, 7)]
            rows.append([model, *gains, " / ".join(f"{each * 1e3:.0f}" for each in words)])
    headings = ["Model", f"{len(once) / 1e6:.1f} MB in documents", "100 MB in documents"]
    headings += ["100 MB in one string", "One word of 10⁵ / 10⁶ / 10⁷ bytes, ms"]
    method = f"The speed on two threads over that on one; medians of {arguments.rounds} pairs."
    announce("tokenizer-scaling", "Scaling of spoke-tokenizers", method, headings, rows)


if __name__ == "__main__":
    main()
