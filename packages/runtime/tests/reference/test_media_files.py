"""People's own images and recordings are read as they are meant, and bad ones are refused."""

import io
import struct
import sys
import zlib

import numpy as np
import pytest

from spoke_runtime import Audios, Images, Model
from spoke_runtime.cli.main import main

soundfile = pytest.importorskip("soundfile")
Image = pytest.importorskip("PIL.Image")

from spoke_runtime.media.audio_files import Recording  # noqa: E402
from spoke_runtime.media.image_files import read_picture  # noqa: E402

COLOURS = np.random.default_rng(0).integers(0, 256, (6, 10, 3), np.uint8)


def saved(image, format, **options):
    image.save(content := io.BytesIO(), format, **options)
    return content.getvalue()


def tone(rate, seconds=12):
    return np.sin(np.arange(rate * seconds) * (2 * np.pi * 300 / rate)) / 2


def sound(samples, rate, format="WAV", subtype=None):
    soundfile.write(content := io.BytesIO(), samples, rate, subtype, format=format)
    return content.getvalue()


def test_a_photo_is_turned_upright():
    exif, image = Image.Exif(), Image.fromarray(COLOURS)
    exif[0x0112] = 6
    turned = np.rot90(read_picture(saved(image, "JPEG")).pixels, -1)
    assert np.array_equal(read_picture(saved(image, "JPEG", exif=exif)).pixels, turned)
    assert np.array_equal(read_picture(saved(image, "PNG", exif=b"damaged EXIF")).pixels, COLOURS)


def test_a_tag_of_the_wrong_type_does_not_keep_a_photo_from_being_turned():
    image, orientation = Image.fromarray(COLOURS), struct.pack("<HHII", 0x112, 3, 1, 6)
    for tag in 0x11A, 0x128, 0x213, 0x10F:
        for kind in range(1, 13):
            tags = orientation + struct.pack("<HHI4s", tag, kind, 1 + (kind == 2), b"7")
            exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(90)
            assert read_picture(saved(image, "JPEG", exif=exif)).size == (10, 6)


@pytest.mark.parametrize(
    ("image", "options", "level"),
    [
        (Image.new("RGBA", (2, 2), (0, 0, 0, 0)), {}, 255),
        (Image.new("LA", (2, 2), (0, 51)), {}, 204),
        (Image.new("P", (2, 2), 0), {"transparency": 0}, 255),
        (Image.new("L", (1, 1), 77), {}, 77),
        (Image.new("I;16", (2, 2), 0x4D00), {}, 77),
        (Image.new("I;16", (2, 2), 0x4D00), {"transparency": 0x4D00}, 255),
    ],
)
def test_transparency_is_white_and_grey_stays_grey(image, options, level):
    assert (read_picture(saved(image, "PNG", **options)).pixels == [level] * 3).all()


def test_bad_images_are_refused(tmp_path):
    png = saved(Image.fromarray(COLOURS), "PNG")
    header = b"IHDR" + struct.pack(">II", 12_000, 12_000) + png[24:29]
    huge = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    for content, cause in (
        (b"", "empty"),
        (b"text", "damaged"),
        (png[:99], "truncated"),
        (huge, "pixels"),
        (saved(Image.new("F", (2, 2), 0.5), "TIFF"), "no fixed range"),
    ):
        (path := tmp_path / "my é.png").write_bytes(content)
        with pytest.raises(ValueError, match=rf"my é\.png: .*{cause}"):
            Images.open(path)


@pytest.mark.parametrize(
    ("format", "rate", "channels"),
    [("WAV", 8000, 1), ("WAV", 44100, 2), ("FLAC", 96000, 6), ("MP3", 44100, 2), ("OGG", 22050, 1)],
)
def test_any_rate_and_channels_give_the_same_sound(format, rate, channels):
    samples = np.tile(tone(rate)[:, None], channels)
    found = Recording(sound(samples, rate, format)).whole(16000, 30, "")
    assert abs(len(found) - 12 * 16000) < 2
    assert abs(found[2000:190_000] - tone(16000)[2000:190_000]).max() < 0.04


def noise(seconds, seed=0):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, int(16000 * seconds))


def heard(content):
    return Recording(content).whole(16000, 30, "")


@pytest.mark.parametrize("seconds", [1, 10])
@pytest.mark.parametrize("kind", [("MP3",), ("OGG",), ("OGG", "OPUS"), ("WAV",)], ids=str)
def test_joined_recordings_are_never_silently_read_in_part(kind, seconds):
    first, second = sound(noise(9), 16000, *kind), sound(noise(seconds, 1), 16000, *kind)
    # libsndfile itself refuses a second RIFF header.
    cause = "it is damaged" if kind == ("WAV",) else "only its first part"
    for joined in first + second, first + first:
        with pytest.raises(ValueError, match=cause):
            heard(joined)


@pytest.mark.parametrize("format", ["MP3", "OGG", "WAV"])
def test_tags_and_padding_after_a_recording_are_no_sound(format):
    picture = np.random.default_rng(0).bytes(300_000)
    ape = b"APETAGEX" + struct.pack("<II16x", 2000, len(picture) + 32)
    for after in b"", b"TAG" + bytes(125), bytes(20_000), ape + picture + ape:
        assert len(heard(sound(noise(9), 16000, format) + after)) == 9 * 16000


def test_an_mp3_whose_length_is_guessed_too_short_is_refused():
    content = sound(np.concatenate([noise(3), noise(3) * tone(16000, 3) / 500]), 16000, "MP3")
    frames = content[content.index(content[:2], 100) :]
    with pytest.raises(ValueError, match="only its first part"):
        heard(frames)


def test_a_hole_in_an_ogg_file_is_damage_and_an_early_end_is_not():
    content = sound(noise(20), 16000, "OGG")
    with pytest.raises(ValueError, match=r"damaged: .* s cannot be decoded"):
        heard(content[:40_000] + bytes(50) + content[40_050:])
    assert 5 * 16000 < len(heard(content[: len(content) // 2])) < 11 * 16000


def test_a_wav_whose_header_was_never_finished_is_refused():
    short, whole = (sound(tone(16000, seconds), 16000) for seconds in (1, 7))
    with pytest.raises(ValueError, match="only its first part"):
        heard(short[:44] + whole[44:])


def test_channels_in_opposite_phase_do_not_cancel():
    found = heard(sound(np.stack([tone(16000), -tone(16000)], axis=1), 16000))
    assert abs(abs(found) - abs(tone(16000))).max() < 1e-3


def test_bad_recordings_are_refused(tiny_whisper):
    processor = Model(tiny_whisper, 1).create_multimodal_processor()
    for content, cause in (
        (b"", "empty"),
        (b"RIFF" + bytes(99), "damaged"),
        (sound(np.zeros(0), 16000), "no samples"),
        (sound(np.zeros(9), 1), "rate of 1 Hz"),
        (sound(np.full(900, np.nan), 16000, subtype="FLOAT"), "out of range"),
        (sound(tone(16000), 16000), "longer than 2 s: use transcribe"),
    ):
        with pytest.raises(ValueError, match=cause):
            processor("<|startoftranscript|>", audios=Audios.open_bytes(content))


def test_later_turns_reuse_the_cache_of_an_image(
    tiny_smolvlm, tmp_path, passes, monkeypatch, capsys
):
    def chat(typed, *arguments):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        passes.clear()
        assert main(["chat", str(tiny_smolvlm), "--max-new-tokens", "8", *arguments]) == 0
        return capsys.readouterr().out

    first, second = tmp_path / "a.png", tmp_path / "b b.png"
    Image.fromarray(COLOURS).save(first)
    Image.new("RGB", (1, 1), "blue").save(second)
    chat("What is <image>?\nAnd?\n", "--image", str(first), "--image", str(second))
    prompts = [counts[0] for counts in passes if counts[0] > 6]
    assert prompts[0] > 2 * 16 + 16 > prompts[1]
    alone = [chat("What?\n", "--image", str(each)) for each in (first, second)]
    assert alone[0] != alone[1]
    assert chat(f"What?\n/clear\n/image '{second}'\nWhat?\n", "--image", str(first)) == "".join(
        alone
    )
    escaped = str(second).replace("\\", "/").replace(" ", "\\ ")
    assert chat(f"/image {escaped}\nWhat?\n") == alone[1]
