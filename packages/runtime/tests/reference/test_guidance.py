"""Guided answers of a random model, which only the grammar can keep in order."""

import re
import shutil

import pytest
from generating import answer_alone, drain, finish, params_for, request_for, started

import spoke_tokenizers
from spoke_runtime import Engine, Model, Tokenizer
from spoke_tokenizers import decoders, models, pre_tokenizers

pytest.importorskip("llguidance")

PATTERN = r"name: [a-zé]{3,8}, age: [0-9]{1,2}<\|im_end\|>"
GUIDED = {"guidance": ("regex", PATTERN), "do_sample": True, "random_seed": 1}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_length": 99, "no_repeat_ngram_size": 1},
        {"num_return_sequences": 3},
        {"do_sample": False, "num_beams": 3, "num_return_sequences": 3},
    ],
)
def test_answers_match_a_regex(tiny_model, options):
    for text in finish(started(tiny_model, [[1], [2]], **GUIDED | options)):
        assert re.fullmatch(PATTERN, bytes(text[1:]).decode())


def test_each_turn_follows_a_lark_grammar(tiny_model):
    grammar = 'start: "(" start ")" | "x"'
    generator = started(tiny_model, [1], guidance=("lark_grammar", grammar))
    for _ in range(2):
        start = generator.token_count()
        text = bytes(finish(generator)[0][start:]).decode()
        assert text == "(" * (len(text) // 2) + "x" + ")" * (len(text) // 2)
        generator.append_tokens([2])


def test_the_text_is_the_same_after_a_rewind_in_an_engine_and_fast_forwarded(tiny_model, passes):
    generator = started(tiny_model, [1], **GUIDED)
    (text,) = finish(generator)
    generator.rewind_to(9)
    assert finish(generator) == [text]
    engine, request = Engine(tiny_model), request_for(tiny_model, [1], **GUIDED)
    engine.add_request(request)
    drain(engine)
    assert request.get_opaque_data() == text[1:]
    passes.clear()
    assert (
        answer_alone(tiny_model, [1], **GUIDED | {"guidance": ("regex", PATTERN, True)}) == text[1:]
    )
    assert len(passes) < len(text) / 2


def test_a_padded_vocabulary_with_marked_spaces_is_guided(tiny_folder, tmp_path):
    folder = shutil.copytree(tiny_folder, tmp_path / "copy")
    pieces = spoke_tokenizers.Tokenizer(models.BPE({"▁": 0, "a": 1, "b": 2, "▁a": 3}, [("▁", "a")]))
    pieces.pre_tokenizer, pieces.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    pieces.save_compiled(folder / "tokenizer.spoke")
    model = Model(folder, 1)
    ids = answer_alone(model, [1], **GUIDED | {"guidance": ("regex", "ab a[ab]{9}")})
    assert max(ids) <= 3
    assert re.fullmatch("ab a[ab]{9}", Tokenizer(model).decode(ids))


@pytest.mark.parametrize(
    "guidance", [("regex", "("), ("json_schema", "{"), ("lark_grammar", "start: a"), ("xml", "")]
)
def test_a_bad_grammar_is_refused_when_it_is_set(tiny_model, guidance):
    with pytest.raises(ValueError, match=guidance[0]):
        params_for(tiny_model, guidance)


def test_a_schema_may_have_a_bom_and_its_faults_are_placed(tiny_model):
    schema = '\ufeff{"const": 7}\r\n'
    assert answer_alone(tiny_model, [1], guidance=("json_schema", schema)) == list(b"7")
    with pytest.raises(ValueError, match="line 1 column 2 "):
        params_for(tiny_model, ("json_schema", "{type: 1}"))
