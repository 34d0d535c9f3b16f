"""Time AutoTokenizer on spoke-tokenizers and on `tokenizers`, each in a process of its own.

Run it with a Python that has spoke-tokenizers, transformers and wheelbench.
"""

import argparse
import gc
import json
import os
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from standings import announce

MODELS = (
    "openai-community/gpt2",
    "FacebookAI/roberta-base",
    "google-bert/bert-base-uncased",
    "google-t5/t5-small",
    "FacebookAI/xlm-roberta-base",
)
BACKENDS = "ours", "theirs"
CHARACTERS, TEXT_CHARACTERS, LOADS = 500_000, 1000, 3
CALLS = {
    "Ids": {},
    "With offsets": {"return_offsets_mapping": True},
    "Padded and truncated": {"padding": True, "truncation": True, "max_length": 256},
}


def timed(call) -> tuple[float, object]:
    gc.collect()
    started = time.process_time()
    result = call()
    return time.process_time() - started, result


def measure(backend: str, text: str) -> dict[str, dict[str, float]]:
    from transformers import AutoTokenizer

    if backend == "ours":
        import spoke_tokenizers

        spoke_tokenizers.use_in_transformers()

    def load(model: str):
        tokenizer = AutoTokenizer.from_pretrained(model, local_files_only=True)
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        # Ours makes its tables when it is first called.
        tokenizer("a")
        return tokenizer

    seconds = {}
    for model in MODELS:
        AutoTokenizer.from_pretrained(model)
        loads = [timed(partial(load, model)) for _ in range(LOADS)]
        seconds[model] = {"Load": statistics.median(each for each, _ in loads)}
        for (name, settings), (_, tokenizer) in zip(CALLS.items(), loads, strict=True):
            starts = range(0, len(text), TEXT_CHARACTERS)
            batch = [text[start : start + TEXT_CHARACTERS] for start in starts]
            seconds[model][name] = timed(partial(tokenizer, batch, **settings))[0]
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="a UTF-8 file")
    parser.add_argument("--backend", choices=BACKENDS, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.backend:
        text = arguments.text.read_text(encoding="utf-8")[:CHARACTERS]
        print(json.dumps(measure(arguments.backend, text)))
        return
    command = [sys.executable, __file__, arguments.text, "--backend"]
    quiet = os.environ | {"TRANSFORMERS_VERBOSITY": "error"}
    rounds = [
        [json.loads(subprocess.check_output([*command, each], env=quiet)) for each in BACKENDS]
        for _ in range(arguments.rounds)
    ]

    def cell(model: str, job: str) -> str:
        sides = zip(*rounds, strict=True)
        medians = (statistics.median(each[model][job] for each in side) for side in sides)
        return " / ".join(f"{seconds * 1e3:.0f}" for seconds in medians)

    rows = [[model, *(cell(model, job) for job in ("Load", *CALLS))] for model in MODELS]
    method = (
        f"CPU ms, ours / theirs; medians of {arguments.rounds}. "
        f"A batch is a first pass over {CHARACTERS:,} characters."
    )
    announce(
        "tokenizer-transformers", "Under transformers", method, ["Model", "Load", *CALLS], rows
    )


if __name__ == "__main__":
    main()
