"""The tokenizer in a GGUF file gives the ids of the one that it was made from."""

import io
import json
import os
from pathlib import Path
from pydoc_data.topics import topics

import huggingface_hub
import pytest
import tiny

from spoke_runtime import Model, ModelError, Tokenizer, build

gguf = pytest.importorskip("gguf")
tokenizers = pytest.importorskip("tokenizers")

from gguf_editing import read_whole, write_whole  # noqa: E402
from gguf_writing import add_tokenizer, finish, write_gguf  # noqa: E402

from spoke_runtime.convert.sources.gguf.file import list_gguf  # noqa: E402
from spoke_runtime.convert.sources.gguf.text import read_text  # noqa: E402

TEXTS = [
    topics["assignment"],
    "  Où est   la gare ? 🚂\n\n\t12345 x²  ",
    "I'LL go; it's 3.14159\r\n车轮 e\u0301",
    "",
]
# The names of the vocabularies in llama.cpp's sources, with ids that transformers gave for them.
PUBLISHED = "gpt-2", "llama-bpe", "llama-spm", "mpt", "phi-3", "qwen2", "refact", "starcoder"


def text_of(path):
    metadata, notes = list_gguf(path).metadata, []
    config = {
        "vocab_size": len(metadata.items("tokenizer.ggml.tokens", str)),
        "model_type": metadata.get("general.architecture", str),
    }
    text = read_text(metadata, config, notes)
    assert not notes
    return text


def test_smollm2_has_the_ids_of_its_tokenizer_json(smollm2, tmp_path):
    folder = Path(huggingface_hub.snapshot_download(smollm2, allow_patterns=["*.json"]))
    writer = gguf.GGUFWriter(tmp_path / "vocabulary.gguf", "llama")
    add_tokenizer(writer, folder, json.loads((folder / "config.json").read_bytes()))
    finish(writer)
    ours = text_of(tmp_path / "vocabulary.gguf").tokenizer
    theirs = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    for text in *TEXTS, "<|im_start|>user\nHi<|im_end|>\n":
        assert ours.encode(text).ids == theirs.encode(text).ids
        assert ours.decode(ours.encode(text).ids, skip_special_tokens=False) == text


@pytest.fixture(scope="module", params=[True, False], ids=["spaced", "unspaced"])
def pieces(request):
    sentencepiece = pytest.importorskip("sentencepiece")
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(topics["types"].splitlines()),
        model_writer=model,
        model_type="bpe",
        vocab_size=700,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
        add_dummy_prefix=request.param,
        minloglevel=2,
    )
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()), request.param


def check_pieces(ours, theirs, turn):
    for text in TEXTS:
        assert ours.encode(text).ids == [theirs.bos_id(), *theirs.encode(text)]
        assert ours.decode(ours.encode(text).ids) == text
    expected = [*theirs.encode("Hi"), turn, *theirs.encode("there"), theirs.eos_id()]
    assert ours.encode("Hi<|turn|>there</s>", add_special_tokens=False).ids == expected


def test_sentencepiece_has_the_ids_of_its_library(pieces, tmp_path):
    theirs, adds_space = pieces
    ids, kinds = range(len(theirs)), gguf.TokenType
    own_kinds = [kinds.UNKNOWN, kinds.CONTROL, kinds.CONTROL]
    own_kinds += [kinds.BYTE if theirs.is_byte(id) else kinds.NORMAL for id in ids[3:]]
    values = {
        "model": "llama",
        "tokens": [*map(theirs.id_to_piece, ids), "[PAD700]", "<|turn|>"],
        "scores": [*map(theirs.get_score, ids), -1000.0, -1000.0],
        "token_type": [*map(int, [*own_kinds, kinds.UNUSED, kinds.USER_DEFINED])],
        "bos_token_id": 1,
        "add_space_prefix": None if adds_space else False,
    }
    metadata = {f"tokenizer.ggml.{key}": value for key, value in values.items()}
    path = write_whole(tmp_path / "pieces.gguf", metadata | {"general.architecture": "llama"}, {})
    check_pieces(text_of(path).tokenizer, theirs, 701)


@pytest.mark.parametrize("turn", [701, 5], ids=["appended", "in-place-of-a-piece"])
def test_a_checkpoint_with_only_a_sentencepiece_model_knows_its_added_tokens(
    pieces, turn, tmp_path
):
    folder = tiny.write_checkpoint(tmp_path / "checkpoint", vocab_size=704)
    (folder / "tokenizer.json").unlink()
    (folder / "tokenizer.model").write_bytes(pieces[0].serialized_model_proto())
    added = {turn: {"content": "<|turn|>", "special": True}, 1: {"content": "<s>", "special": True}}
    options = {"bos_token": "<s>", "added_tokens_decoder": added}
    (folder / "tokenizer_config.json").write_text(json.dumps(options), encoding="ascii")
    model = Model(build(folder, tmp_path / "built"))
    check_pieces(model._loaded.vocabulary.tokenizer, pieces[0], turn)


@pytest.mark.skipif("LLAMA_CPP_SOURCE" not in os.environ, reason="LLAMA_CPP_SOURCE is not set")
@pytest.mark.parametrize("name", PUBLISHED)
def test_published_vocabularies_give_their_recorded_ids(name):
    path = Path(os.environ["LLAMA_CPP_SOURCE"], "models", f"ggml-vocab-{name}.gguf")
    tokenizer = text_of(path).tokenizer
    texts = Path(f"{path}.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")[:-1]
    lines = Path(f"{path}.out").read_text(encoding="ascii").splitlines()
    for text, line in zip(texts, lines, strict=True):
        ids = tokenizer.encode(text, add_special_tokens=False).ids
        assert ids == [int(each) for each in line.split()], text
        assert tokenizer.decode(ids) == text


@pytest.fixture(scope="module")
def contents(tmp_path_factory):
    folder = tiny.write_checkpoint(tmp_path_factory.mktemp("tiny"), vocab_size=262)
    return read_whole(write_gguf(folder, folder / "tiny.gguf"))


def built_with(contents, changes, folder):
    path = write_whole(folder / "changed.gguf", contents[0] | changes, contents[1])
    return Model(build(path, folder / "built"))


def test_the_template_the_ends_and_the_search_options_come_along(contents, tmp_path):
    changes = {"general.sampling.temp": 0.6, "tokenizer.ggml.add_bos_token": True}
    model = built_with(contents, changes, tmp_path)
    tokenizer = Tokenizer(model)
    prompt = tokenizer.apply_chat_template([{"role": "user", "content": "Hi"}])
    assert prompt == "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n"
    assert sorted(tokenizer.eos_token_ids) == [tiny.PAD, tiny.EOS]
    assert model._loaded.card.search == {"temperature": 0.6, "do_sample": True}
    tokenizer.update_options(add_special_tokens=True)
    assert tokenizer.encode("a").tolist() == [tiny.BOS, ord("a")]


@pytest.mark.parametrize("key", ["pre", "model"])
def test_an_unknown_tokenizer_is_left_out_and_named(contents, tmp_path, key):
    model = built_with(contents, {f"tokenizer.ggml.{key}": "novel"}, tmp_path)
    assert "'novel' is not known" in model._loaded.card.notes[0]
    assert not (tmp_path / "built" / "tokenizer.spoke").exists()


def test_a_sampler_that_the_runtime_lacks_is_refused(contents, tmp_path):
    with pytest.raises(ModelError, match=r"general\.sampling\.mirostat"):
        built_with(contents, {"general.sampling.mirostat": 2}, tmp_path)


def test_the_template_for_tools_comes_along(contents, tmp_path):
    changes = {"tokenizer.chat_template.tool_use": "{{ tools[0].name }}"}
    tokenizer = Tokenizer(built_with(contents, changes, tmp_path))
    assert tokenizer.apply_chat_template([], tools=[{"name": "add"}]) == "add"
