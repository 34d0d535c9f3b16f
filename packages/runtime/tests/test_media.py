"""Tiny seeded models hear and see the same on every platform, given arrays and no files."""

import shutil

import numpy as np
import pytest
from generating import finish, params_for
from tiny_media import FEATURES, HEARD, IMAGE, IMAGE_PROMPT, PIXELS, SEEN, WHISPER_PROMPT

from spoke_runtime import Generator, Model, ModelError, NamedTensors, Tensor, supported_isas
from spoke_runtime.cli.transcripts import FORMATS
from spoke_runtime.media.transcription import Segment


def given(model, ids, arrays, **options):
    generator = Generator(model, params_for(model, **{"max_new_tokens": 12} | options))
    generator.set_inputs({"input_ids": ids, **arrays})
    return generator


@pytest.mark.parametrize("isa", supported_isas())
def test_the_tokens_are_those_of_transformers(isa, tiny_whisper, tiny_smolvlm, monkeypatch):
    monkeypatch.setenv("SPOKE_ISA", isa)
    hearing = given(Model(tiny_whisper, 2), WHISPER_PROMPT, {"audio_features": FEATURES})
    assert finish(hearing) == [WHISPER_PROMPT + HEARD]
    seeing = given(Model(tiny_smolvlm, 2), IMAGE_PROMPT, {"pixel_values": PIXELS}, chunk_size=5)
    assert finish(seeing) == [IMAGE_PROMPT + SEEN]


@pytest.mark.parametrize("options", [{}, {"num_beams": 3}], ids=str)
def test_each_prompt_of_a_batch_has_its_own_media(options, tiny_whisper, tiny_smolvlm):
    for folder, ids, name, array in (
        (tiny_whisper, WHISPER_PROMPT, "audio_features", FEATURES),
        (tiny_smolvlm, IMAGE_PROMPT, "pixel_values", PIXELS),
    ):
        model, arrays = Model(folder, 1), [array, 1 - array * 2]
        alone = [finish(given(model, ids, {name: each}, **options))[0] for each in arrays]
        assert alone[0] != alone[1]
        assert finish(given(model, [ids, ids], {name: np.concatenate(arrays)}, **options)) == alone


def test_a_rewind_keeps_an_image_or_drops_it_whole(tiny_smolvlm):
    model = Model(tiny_smolvlm, 1)
    generator = given(model, IMAGE_PROMPT[:-2], {"pixel_values": PIXELS})
    generator.rewind_to(len(IMAGE_PROMPT) - 2)
    generator.generate_next_token()
    generator.rewind_to(len(IMAGE_PROMPT) - 2)
    generator.append_tokens(IMAGE_PROMPT[-2:])
    assert finish(generator) == [IMAGE_PROMPT + SEEN]
    with pytest.raises(ValueError, match="within an image"):
        generator.rewind_to(5)
    generator.rewind_to(1)
    generator.append_tokens([7] * 20)
    assert finish(generator) == finish(given(model, [1] + [7] * 20, {}))


def test_inputs_can_come_one_at_a_time(tiny_smolvlm):
    model, inputs = Model(tiny_smolvlm, 1), NamedTensors()
    inputs["pixel_values"] = PIXELS
    assert (len(inputs), "pixel_values" in inputs, inputs["pixel_values"].type()) == (1, True, 1)
    generator = Generator(model, params_for(model, max_new_tokens=12))
    generator.set_model_input("pixel_values", inputs["pixel_values"])
    generator.append_tokens(Tensor(np.array([IMAGE_PROMPT], np.int32)))
    assert (generator.get_input("pixel_values") == PIXELS).all()
    assert generator.get_input("input_ids").tolist() == [IMAGE_PROMPT]
    assert finish(generator) == [IMAGE_PROMPT + SEEN]


@pytest.mark.parametrize(
    ("ids", "arrays", "message"),
    [
        ([1, IMAGE], {"pixel_values": PIXELS}, "do not match the images"),
        (IMAGE_PROMPT * 2, {"pixel_values": PIXELS}, "do not match the images"),
        ([1], {"pixel_values": PIXELS}, "do not match the images"),
        (IMAGE_PROMPT, {"pixel_values": PIXELS[:, :2]}, r"must end in the shape \(3, 32, 32\)"),
        (IMAGE_PROMPT, {"audio_features": FEATURES}, "no input 'audio_features'"),
    ],
)
def test_inputs_that_do_not_fit_are_refused(ids, arrays, message, tiny_smolvlm):
    with pytest.raises(ValueError, match=message):
        given(Model(tiny_smolvlm, 1), ids, arrays)


def test_a_model_says_what_it_is_not_for(tiny_whisper, tiny_model):
    with pytest.raises(ValueError, match="was given no audio"):
        given(Model(tiny_whisper, 1), WHISPER_PROMPT, {})
    with pytest.raises(ValueError, match="use transcribe"):
        Model(tiny_whisper, 1).generate("Hello")
    with pytest.raises(ValueError, match="is no Whisper model"):
        tiny_model.transcribe("a.wav")


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-64], lambda data: data[:9000] + b"x" + data[9001:]],
    ids=["cut", "changed"],
)
def test_a_damaged_encoder_is_named(damage, tiny_smolvlm, tmp_path):
    path = shutil.copytree(tiny_smolvlm, tmp_path / "copy") / "images.bin"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ModelError, match=r"images\.bin: the file is (truncated|damaged)"):
        given(Model(path.parent, 1), IMAGE_PROMPT, {"pixel_values": PIXELS})


def test_subtitles_keep_their_text_as_text():
    segments = [Segment(3599.9996, 3661.5, "a --> <b> & é", "en")]
    assert "".join(FORMATS["srt"](segments)) == "1\n01:00:00,000 --> 01:01:01,500\na -> <b> & é\n\n"
    assert "".join(FORMATS["vtt"](segments)).splitlines() == [
        *("WEBVTT", "", "01:00:00.000 --> 01:01:01.500", "a --&gt; &lt;b&gt; &amp; é", ""),
    ]
