"""The five models of the tokenizer's comparisons, in each format that some library wants."""

import json
import shutil
import sys
from pathlib import Path

from spoke_tokenizers import Tokenizer

sys.path.append(str(Path(__file__).resolve().parents[2] / "packages/tokenizers/tests/reference"))

from real_files import path_of


def gather(folder: Path) -> dict[str, dict[str, Path]]:
    """Return each model's files by their kind."""

    def copy(name: str, new_name: str) -> Path:
        return Path(shutil.copy(path_of(name), folder / new_name))

    ranks, published, compiled = (
        copy("llama3", "llama3.ranks"),
        folder / "llama3.json",
        folder / "llama3.spoke",
    )
    document = json.loads(Tokenizer.from_tiktoken(ranks, "llama3").to_str())
    pattern = document["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"]
    ranks.with_suffix(".pattern").write_text(pattern, encoding="utf-8")
    document["model"]["merges"] = _every_split(document["model"]["vocab"])
    published.write_text(json.dumps(document, ensure_ascii=False, indent=2), encoding="utf-8")
    Tokenizer.from_file(published).save_compiled(compiled)
    return {
        "gpt2": {"json": copy("openai-community/gpt2", "gpt2.json")},
        "Llama 3": {"json": published, "ranks": ranks, "compiled": compiled},
        "BERT": {"json": copy("google-bert/bert-base-uncased", "bert.json")},
        "T5": {"json": copy("google-t5/t5-small", "t5.json"), "pieces": copy("t5", "t5.model")},
        "Mistral v1": {"pieces": copy("mistral-v1", "mistral.model")},
    }


def _every_split(ids: dict[str, int]) -> list[list[str]]:
    """The published tokenizer.json lists each way to make a token: 280,147 merges."""
    splits = ([token[:at], token[at:]] for token in ids for at in range(1, len(token)))
    merges = [pair for pair in splits if pair[0] in ids and pair[1] in ids]
    return sorted(merges, key=lambda pair: (ids["".join(pair)], ids[pair[0]]))
