"""The parts of the forward pass that Llama does not use, on every platform and with no oracle."""

import io
import zlib

import numpy as np
import pytest
import tiny

from spoke_runtime import _core
from spoke_runtime.convert.families.design import read_design
from spoke_runtime.convert.lowering import lower_decoder
from spoke_runtime.convert.precision import PrecisionWriter
from spoke_runtime.convert.tensors import Tensor, Tensors

# No width is a whole number of tiles or blocks.
SIZES = {
    "vocab_size": 259,
    "hidden_size": 40,
    "intermediate_size": 50,
    "head_dim": 12,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "num_hidden_layers": 2,
    "num_local_experts": 5,
    "num_experts_per_tok": 2,
    "sliding_window": 7,
    "ff_intermediate_size": 50,
    "moe_intermediate_size": 50,
    "blocksparse_block_size": 2,
    "mup_width_multiplier": 1,
}
IDS = np.resize(np.array(tiny.PROMPT, np.int32), 70)


class RandomTensors(Tensors):
    def take(self, name, *shape):
        values = np.random.default_rng(zlib.crc32(name.encode())).standard_normal(shape) / 4
        return Tensor(self.place, name, shape, lambda: values)


@pytest.mark.parametrize("precision", ["fp32", "int8"])
@pytest.mark.parametrize(
    "name", "gemma2 glm gpt_oss nemotron olmo2 phi phi3small phimoe qwen3 qwen3_moe".split()
)
def test_logits_do_not_depend_on_the_steps_or_the_threads(name, precision, tmp_path):
    file = io.BytesIO()
    design = read_design(SIZES | {"model_type": name})
    writer = PrecisionWriter(file, precision)
    lower_decoder(design, RandomTensors(tmp_path, {}), writer)
    writer.finish()
    results = []
    for threads, lengths in (1, [70]), (2, [41, 1, 1, 26, 1]):
        model = _core.Model(np.frombuffer(file.getvalue(), np.uint8).copy(), threads)
        sequence, logits = _core.Sequence(model), np.empty((len(IDS), 259), np.float32)
        for count in lengths:
            step = slice(len(sequence), len(sequence) + count)
            model.forward([sequence], IDS[step], [count], logits[step], [count])
        del sequence
        results.append(logits)
    assert results[0].std() > 0.1
    assert (results[0] == results[1]).all()
