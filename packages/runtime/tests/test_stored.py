"""Every later version has to open stored/. Never edit a sample: add a folder beside it."""

from pathlib import Path

import pytest
import tiny
from generating import started

from spoke_runtime import Model, Tokenizer

STORED = Path(__file__).with_name("stored") / "1"


def test_a_built_model_keeps_its_logits():
    logits = started(Model(STORED / "model"), tiny.PROMPT).get_logits()[0, 0]
    assert logits[:6] == pytest.approx([2.28, -0.13, -1.28, 1.8, -2.7, 0.48], abs=0.1)
    assert logits.argmax() == 73


def test_it_keeps_its_tokenizer_and_its_chat_template():
    tokenizer = Tokenizer(Model(STORED / "model"))
    text = tokenizer.apply_chat_template([{"role": "user", "content": "é"}])
    expected = [tiny.BOS, *"user\né".encode(), tiny.EOS, 10, tiny.BOS, *b"assistant\n"]
    assert tokenizer.encode(text).tolist() == expected
    assert tokenizer.eos_token_ids.tolist() == [tiny.EOS]
