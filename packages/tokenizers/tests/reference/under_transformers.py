"""Writes down what transformers' tokenizers do. Usage: ours|theirs OUTPUT [--all]"""

import copy
import importlib
import json
import os
import pickle
import sys
import tempfile
from pathlib import Path

# Byte-level BPE with and without trimming, WordPiece and Unigram.
MODELS = [
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "FacebookAI/roberta-base",
    "google-bert/bert-base-uncased",
    "google-t5/t5-small",
]
MORE_MODELS = [
    "openai-community/gpt2",
    "openai/whisper-tiny",
    "facebook/bart-large-mnli",
    "google-bert/bert-base-multilingual-cased",
    "sentence-transformers/all-mpnet-base-v2",
    "FacebookAI/xlm-roberta-base",
]
TEXTS = ["Hello world, it's me!", "", " Ünï ﬁ 车轮 🙂\n\n 12345  ", "The wheel turns. " * 12, "a"]
COLUMNS = {
    f"return_{name}": True
    for name in "offsets_mapping special_tokens_mask token_type_ids attention_mask length".split()
}
SETTINGS = [
    {},
    {"add_special_tokens": False},
    {"padding": True, "pad_to_multiple_of": 8},
    {"padding": "max_length", "max_length": 16, "padding_side": "left"},
    {"padding": True, "truncation": True, "max_length": 12},
    {"truncation": True, "max_length": 20, "stride": 2, "return_overflowing_tokens": True},
]
CHAT = "{% for m in messages %}<{{ m.role }}>{{ m.content }}{{ eos_token }}{% endfor %}"


def encodings(tokenizer):
    for side in "right", "left":
        tokenizer.truncation_side = side
        for settings in SETTINGS:
            for pairs in None, TEXTS[::-1]:
                batch = tokenizer(TEXTS, pairs, **settings, **COLUMNS)
                details = [
                    (each.tokens, each.word_ids, each.sequence_ids) for each in batch.encodings
                ]
                yield f"{side} {settings} {bool(pairs)}", (dict(batch), details)
    yield "words", dict(tokenizer([["Hello", "wörld"]], is_split_into_words=True, **COLUMNS))


def texts(tokenizer):
    ids = tokenizer(TEXTS)["input_ids"]
    yield (
        "decode",
        [tokenizer.batch_decode(ids, skip_special_tokens=each) for each in (False, True)],
    )
    yield "unknown id", tokenizer.decode([*ids[0], len(tokenizer) + 5, 2**31])
    messages = [{"role": "user", "content": TEXTS[2]}]
    template = tokenizer.chat_template or CHAT
    yield "chat", dict(tokenizer.apply_chat_template(messages, chat_template=template))


def changes(tokenizer):
    from transformers import AddedToken, AutoTokenizer

    text = "a newword <x> b" + TEXTS[2]
    counts = tokenizer.add_tokens(["newword"]), tokenizer.add_tokens(AddedToken("<x>", lstrip=True))
    yield (
        "added",
        (counts, len(tokenizer), tokenizer.encode(text), repr(tokenizer.added_tokens_decoder)),
    )
    yield (
        "copied",
        [
            each.encode(text)
            for each in (copy.deepcopy(tokenizer), pickle.loads(pickle.dumps(tokenizer)))
        ],
    )
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        yield "saved", json.loads(Path(folder, "tokenizer.json").read_bytes())
        yield "loaded", AutoTokenizer.from_pretrained(folder).encode(text)
    trained = tokenizer.train_new_from_iterator(
        [TEXTS] * 3, len(tokenizer.get_added_vocab()) + 300, show_progress=False
    )
    # Only byte-level BPE has no ties that fall by chance.
    is_exact = type(trained.backend_tokenizer.model).__name__ == "BPE"
    yield (
        "retrained",
        trained.encode(text) if is_exact else trained.decode(trained.encode(TEXTS[0])),
    )


def mapped(tokenizer):
    data = importlib.import_module("datasets").Dataset.from_dict({"text": TEXTS * 20})
    done = data.map(lambda rows: tokenizer(rows["text"]), batched=True, num_proc=2)
    yield "mapped", list(done["input_ids"])


def main(backend, output, *flags):
    os.environ["TRANSFORMERS_VERBOSITY"] = "error"
    from transformers import AutoTokenizer

    if backend == "ours":
        importlib.import_module("spoke_tokenizers").use_in_transformers()
    seen = {"backends": set()}
    for model in MODELS + MORE_MODELS * bool(flags):
        tokenizer = AutoTokenizer.from_pretrained(model)
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        seen["backends"].add(type(tokenizer.backend_tokenizer).__module__.partition(".")[0])
        for observe in encodings, texts, *[mapped] * bool(flags), changes:
            seen |= {(model, key): value for key, value in observe(tokenizer)}
    Path(output).write_bytes(pickle.dumps(seen))


if __name__ == "__main__":
    main(*sys.argv[1:])
