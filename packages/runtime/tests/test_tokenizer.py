"""Text to ids and back, streams and chat templates."""

import json
import shutil

import pytest
import tiny

import spoke_tokenizers
from spoke_runtime import Model, Tokenizer
from spoke_tokenizers import decoders, models

MESSAGES = [{"role": "user", "content": "é <b>"}]


@pytest.fixture
def tokenizer(tiny_model):
    return Tokenizer(tiny_model)


@pytest.fixture
def small_tokenizer(tiny_folder, tmp_path):
    """It has fewer tokens than the model, and drops a text's first space as SentencePiece does."""
    folder = shutil.copytree(tiny_folder, tmp_path / "copy")
    words = spoke_tokenizers.Tokenizer(models.WordLevel({"▁a": 0, "▁b": 1, "▁": 2}, "▁a"))
    words.decoder = decoders.Metaspace()
    words.add_special_tokens(["<s>"])
    words.save_compiled(folder / "tokenizer.spoke")
    return Tokenizer(Model(folder, 1))


def test_text_comes_back(tokenizer):
    ids = tokenizer.encode("é<|im_end|>")
    assert (ids.tolist(), ids.dtype) == ([0xC3, 0xA9, tiny.EOS], "int32")
    assert tokenizer.decode(ids) == "é"
    tokenizer.update_options(skip_special_tokens="false")
    assert tokenizer.decode(ids) == "é<|im_end|>"
    assert tokenizer.to_token_id("<|im_start|>") == tokenizer.bos_token_id == tiny.BOS
    assert tokenizer.eos_token_ids.tolist() == [tiny.EOS]


def test_a_batch_is_padded(tokenizer):
    batch = tokenizer.encode_batch(["ab", "c"])
    assert batch.as_numpy().tolist() == [[97, 98], [99, tiny.PAD]]
    assert batch.shape() == [2, 2]
    assert tokenizer.decode_batch(batch) == tokenizer.decode_batch(batch.as_numpy()) == ["ab", "c"]


def test_a_stream_waits_for_whole_characters(tokenizer):
    stream = tokenizer.create_stream()
    pieces = [stream.decode(byte) for byte in "a€".encode() + b"\xffb"]
    assert pieces == ["a", "", "", "€", "\ufffd", "b"]


@pytest.mark.parametrize("ids", [[0, 1], [0, 3, 1], [0, 200, 1], [2, 0, 1], [200, 0, 2, 2, 1]])
def test_a_stream_keeps_the_spaces_between_words(small_tokenizer, ids):
    stream = small_tokenizer.create_stream()
    text = "".join(map(stream.decode, ids))
    assert text == small_tokenizer.decode(ids)
    assert text.split() == ["a", "b"]


def test_an_id_that_pads_the_vocabulary_has_no_text(small_tokenizer):
    assert small_tokenizer.decode([0, 258, 1]) == "a b"
    for id in 259, -1:
        with pytest.raises(ValueError, match=f"id {id} is out of range"):
            small_tokenizer.decode([id])


def test_the_chat_template_takes_lists_and_json(tokenizer):
    turn = "<|im_start|>user\né <b><|im_end|>\n"
    assert tokenizer.apply_chat_template(MESSAGES) == turn + "<|im_start|>assistant\n"
    given = {"messages": json.dumps(MESSAGES), "tools": "", "template_str": ""}
    assert tokenizer.apply_chat_template(**given, add_generation_prompt=False) == turn


def test_a_template_has_the_dialect_of_transformers(tokenizer):
    source = "{% generation %}\n{{ tools | tojson }}{% endgeneration %}{{ thinking }}"
    text = tokenizer.apply_chat_template([], template_str=source, tools=MESSAGES, thinking=1)
    assert text == '[{"role": "user", "content": "é <b>"}]1'


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("{{ messages.__class__.__name__ }}", "unsafe"),
        ("{{ messages.clear() }}", "unsafe"),
        ("{{ raise_exception('roles must alternate') }}", "roles must alternate"),
        ("{% if %}", "Expected an expression"),
    ],
)
def test_a_template_cannot_leave_its_sandbox_or_fail_silently(tokenizer, source, cause):
    with pytest.raises(ValueError, match=f"template_str: .*{cause}"):
        tokenizer.apply_chat_template(MESSAGES, template_str=source)
