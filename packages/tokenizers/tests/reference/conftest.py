from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def gpt2_path() -> Path:
    hub = pytest.importorskip("huggingface_hub")
    try:
        return Path(hub.hf_hub_download("openai-community/gpt2", "tokenizer.json"))
    except hub.errors.LocalEntryNotFoundError:
        pytest.skip("openai-community/gpt2 is not cached, and the Hub cannot be reached")


@pytest.fixture(scope="session")
def gpt2_json(gpt2_path: Path) -> str:
    return gpt2_path.read_text(encoding="utf-8")
