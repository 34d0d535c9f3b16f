"""Train once with one library, in a process of its own, and print the seconds and the peak memory.

Arguments: the library, the model, the vocabulary's size, the file to write, and the text files.
"""

import importlib
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

UNKNOWN = "<unk>"


def train_like_tokenizers(library: Any, model: str, size: int, out: str, files: list[str]) -> None:
    splitters, trainers = library.pre_tokenizers, library.trainers
    settings = {"vocab_size": size, "show_progress": False}
    if model == "BPE":
        tokenizer = library.Tokenizer(library.models.BPE())
        tokenizer.pre_tokenizer = splitters.ByteLevel(add_prefix_space=False)
        trainer = trainers.BpeTrainer(initial_alphabet=splitters.ByteLevel.alphabet(), **settings)
    elif model == "Unigram":
        tokenizer = library.Tokenizer(library.models.Unigram())
        tokenizer.normalizer = library.normalizers.NFKC()
        tokenizer.pre_tokenizer = splitters.Metaspace()
        trainer = trainers.UnigramTrainer(unk_token=UNKNOWN, **settings)
    else:
        tokenizer = library.Tokenizer(getattr(library.models, model)(unk_token=UNKNOWN))
        tokenizer.pre_tokenizer = splitters.BertPreTokenizer()
        trainer = getattr(trainers, f"{model}Trainer")(special_tokens=[UNKNOWN], **settings)
    tokenizer.train(files, trainer)
    tokenizer.save(out, pretty=False)


def train_gigabpe(library: Any, _: str, size: int, out: str, files: list[str]) -> None:
    library.train_tokenizer(files, vocab_size=size, output=out, pretokenizer="bytelevel")


def train_sentencepiece(library: Any, _: str, size: int, out: str, files: list[str]) -> None:
    library.SentencePieceTrainer.train(
        input=files,
        model_prefix=out,
        model_type="unigram",
        vocab_size=size,
        hard_vocab_limit=False,
        num_threads=len(os.sched_getaffinity(0)),
        minloglevel=2,
    )


def main() -> None:
    name, model, size, out, *files = sys.argv[1:]
    library = importlib.import_module(name)
    special = {"gigabpe": train_gigabpe, "sentencepiece": train_sentencepiece}
    start, cpu_start = time.perf_counter(), time.process_time()
    special.get(name, train_like_tokenizers)(library, model, int(size), out, files)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    print(json.dumps({"seconds": seconds, "cpu": cpu, "peak": peak}))


if __name__ == "__main__":
    main()
