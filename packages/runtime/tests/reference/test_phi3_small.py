"""Phi-3-small gives the logits of a plain pass, and has its tiktoken vocabulary."""

import base64

import numpy as np
import phi3_small
import pytest
from comparing import logits_in_steps

from spoke_runtime import Model, build
from spoke_runtime.convert.sources.text_files import read_text

IDS = np.random.default_rng(0).integers(0, 256, 150).tolist()


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"blocksparse_homo_head_pattern": True},
        {"blocksparse_vert_stride": 8, "blocksparse_block_size": 5},
    ],
    ids=str,
)
def test_logits_in_prefill_and_decode(change, tmp_path):
    config = phi3_small.CONFIG | change
    model = Model(build(phi3_small.write(tmp_path / "in", config), tmp_path / "out", "fp32"), 1)
    found = logits_in_steps(model, IDS, 120)
    assert abs(found - phi3_small.logits(IDS, config)).max() < 1e-3
    assert (
        abs(found - phi3_small.logits(IDS, config | {"dense_attention_every_n_layers": 1})).max()
        > 0.1
    )


def test_the_vocabulary(tmp_path):
    ranked = [bytes([byte]) for byte in range(256)] + [b"12", b"123", b"1234"]
    lines = (f"{base64.b64encode(token).decode()} {rank}\n" for rank, token in enumerate(ranked))
    (tmp_path / "cl100k_base.tiktoken").write_text("".join(lines))
    text = read_text(tmp_path / "config.json", {"model_type": "phi3small"}, [])
    assert text.tokenizer.encode("<|user|>1234<|end|><|dummy_id_12|>").ids == [
        100262,
        257,
        52,
        100266,
        100277,
    ]
    assert set(range(100256, 100352)) - set(text.search["suppress_tokens"]) == {
        100257,
        100261,
        100262,
        100263,
        100266,
    }
