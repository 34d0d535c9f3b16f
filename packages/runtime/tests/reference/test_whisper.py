"""Whisper's real weights, on the recordings of Debian's pocketsphinx-testdata."""

import functools
import io
import json
import os
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from generating import finish, params_for

from spoke_runtime import Audios, Generator, Model, ModelError
from spoke_runtime.api.building import locate
from spoke_runtime.cli.main import main
from spoke_runtime.media.transcription import Transcription

transformers = pytest.importorskip("transformers")
torch = pytest.importorskip("torch")
soundfile = pytest.importorskip("soundfile")

CLIPS = sorted(Path("/usr/share/pocketsphinx/test/data").glob("[cl]*/*.wav"))
pytestmark = pytest.mark.skipif(not CLIPS, reason="pocketsphinx-testdata is not installed")
IS_THOROUGH = bool(os.environ.get("SPOKE_ALL_TEXT"))
TINY, PROMPT = "openai/whisper-tiny", "<|startoftranscript|><|en|><|transcribe|><|notimestamps|>"


@functools.cache
def opened(name=TINY, precision="int8"):
    try:
        return Model(locate(name, precision), 1)
    except ModelError as error:
        if "cannot be downloaded" in str(error):
            pytest.skip(f"the Hub cannot be reached: {error}")
        raise


def spoken():
    return soundfile.read(next(each for each in CLIPS if "0880" in each.name), dtype="float32")[0]


def sound(samples, rate=16000, format="WAV"):
    soundfile.write(content := io.BytesIO(), samples, rate, format=format)
    return content.getvalue()


def words(segments):
    return " ".join(re.findall(r"\w+", " ".join(each.text for each in segments).lower()))


def started(model, clip, **options):
    generator = Generator(model, params_for(model, **options))
    generator.set_inputs(model.create_multimodal_processor()(PROMPT, audios=Audios.open(clip)))
    return generator


@pytest.mark.parametrize("name", [TINY, "openai/whisper-base"][: 1 + IS_THOROUGH])
def test_fp32_has_the_logits_and_the_tokens_of_transformers(name):
    model = opened(name, "fp32")
    oracle = transformers.WhisperForConditionalGeneration.from_pretrained(name)
    for clip in CLIPS if IS_THOROUGH else CLIPS[6:7]:
        generator, rows = started(model, clip), []
        while not generator.is_done():
            rows.append(generator.get_logits()[0, 0])
            generator.generate_next_token()
        ids = torch.tensor(generator.get_sequence(0)[None], dtype=torch.long)
        extractor = transformers.WhisperFeatureExtractor()
        features = extractor(soundfile.read(clip)[0], sampling_rate=16000, return_tensors="pt")
        with torch.no_grad():
            encoded = oracle.model.encoder(**features)
            expected = oracle(encoder_outputs=encoded, decoder_input_ids=ids).logits[0, 3:].numpy()
        print(name, clip.name, abs(np.array(rows) - expected).max())
        assert abs(np.array(rows) - expected).max() < 1e-3
        greedy = oracle.generate(encoder_outputs=encoded, language="en", task="transcribe")
        assert greedy[0].tolist() == ids[0, 4:].tolist()


def test_beams_are_returned_as_the_example_of_onnxruntime_genai_asks():
    generator = started(opened(), CLIPS[6], num_beams=3, num_return_sequences=3, max_length=448)
    texts = [opened().create_multimodal_processor().decode(each) for each in finish(generator)]
    assert len(set(texts)) == 3
    assert all("young man" in each for each in texts)


def test_the_command_reads_a_stereo_mp3(tmp_path, capsys):
    (path := tmp_path / "a é.mp3").write_bytes(
        sound(spoken().repeat(3)[:, None] * [1, 0.5], 48000, "MP3")
    )
    assert (
        main(
            [
                "transcribe",
                str(opened()._loaded.folder),
                str(path),
                "--format",
                "json",
                "--num-beams",
                "2",
            ]
        )
        == 0
    )
    document = json.loads(capsys.readouterr().out)
    assert document["language"] == "en"
    assert document["text"].endswith("young man.")


@pytest.mark.parametrize("kind", ["zeros", "hiss", "rumble", "hum", "click"])
def test_silence_gives_no_text(kind):
    noise = np.random.default_rng(0).standard_normal(16000 * 35)
    samples = {
        "zeros": noise * 0,
        "hiss": noise / 100,
        "rumble": noise.cumsum() / 3000,
        "hum": np.sin(np.arange(len(noise)) / 50) / 4 + noise / 3000,
        "click": noise / 3000 + (np.arange(len(noise)) == 90_000) / 2,
    }
    assert list(opened().transcribe(sound(samples[kind]))) == []


def test_speech_between_long_pauses_keeps_its_time():
    pause = np.random.default_rng(0).standard_normal(16000 * 44) / 3000
    segments = list(
        opened().transcribe(
            sound(np.concatenate([pause, spoken(), pause, spoken() / 30, pause / 30]))
        )
    )
    assert [words([each])[-9:] for each in segments] == ["young man"] * 2
    assert [each.start for each in segments] == pytest.approx([44, 91], abs=1)


def test_memory_does_not_grow_with_the_length(tmp_path):
    def peak(minutes):
        soundfile.write(
            path := tmp_path / "long.flac", np.zeros(minutes * 60 * 16000, np.int16), 16000
        )
        tracemalloc.start()
        try:
            list(model.transcribe(path))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    model = opened()
    assert peak(2) * 1.1 > peak(20)


def test_an_unknown_language_is_refused():
    with pytest.raises(ValueError, match=r"no language 'xx'\. It has: en zh de"):
        opened().transcribe(CLIPS[0], language="xx")


def test_a_window_that_the_model_skips_is_heard_again(monkeypatch):
    def skipping(transcription, source):
        monkeypatch.undo()
        answer = transcription._decode(source)
        return answer._replace(ids=[*answer.ids[:3], answer.ids[0] + 1200])

    monkeypatch.setattr(Transcription, "_decode", skipping)
    samples = np.concatenate([soundfile.read(clip)[0] for clip in CLIPS[5:]])
    heard = words(opened().transcribe(sound(samples)))
    assert [heard.count(each) for each in ("leisure", "selfish", "respectable")] == [1, 1, 1]
