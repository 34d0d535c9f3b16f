"""Each model that sees or hears gives the logits of transformers, from files to logits."""

import io
import os

import numpy as np
import pytest
import tiny_media
from generating import params_for

from spoke_runtime import Audios, Generator, Images, generate

transformers = pytest.importorskip("transformers")
torch = pytest.importorskip("torch")
oracles = pytest.importorskip("oracles")
soundfile = pytest.importorskip("soundfile")
Image = pytest.importorskip("PIL.Image")

SIGLIP = tiny_media.VISION | {"image_size": 48}
QWEN = {
    "depth": 3,
    "hidden_size": 32,
    "intermediate_size": 40,
    "num_heads": 2,
    "out_hidden_size": 64,
    "patch_size": 4,
}
QWEN_TEXT = {
    "head_dim": 16,
    "rope_parameters": {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [4, 2, 2]},
}
QWEN_TOKENS = ["<|image_pad|>", "<|vision_start|>", "<|vision_end|>"]
QWEN_IDS = {"image_token_id": 259, "vision_start_token_id": 260, "vision_end_token_id": 261}
QWEN_PROCESSOR = {"patch_size": 4, "size": {"shortest_edge": 900, "longest_edge": 6000}}
IDEFICS_TOKENS = ["<image>", "<fake_token_around_image>", "<global-img>"]
IDEFICS_PROCESSOR = {"size": {"longest_edge": 96}, "max_image_size": {"longest_edge": 48}}
# The settings of the text model, of the tower and of the whole; the special tokens; the processor.
CASES = {
    "idefics3": (
        {"model_type": "llama"},
        SIGLIP,
        {"image_token_id": 259, "scale_factor": 4},
        IDEFICS_TOKENS,
        "Idefics3",
        IDEFICS_PROCESSOR,
    ),
    "smolvlm": (
        {"model_type": "llama"},
        SIGLIP,
        {"image_token_id": 259, "scale_factor": 4},
        IDEFICS_TOKENS,
        "SmolVLM",
        IDEFICS_PROCESSOR | {"do_image_splitting": False},
    ),
    "gemma3": (
        {"head_dim": 16, "sliding_window": 21, "sliding_window_pattern": 2},
        SIGLIP,
        {"image_token_index": 259, "mm_tokens_per_image": 36},
        ["<image_soft_token>", "<start_of_image>", "<end_of_image>"],
        "Gemma3",
        {"size": {"height": 48, "width": 48}},
    ),
    "qwen2_5_vl": (
        QWEN_TEXT,
        QWEN | {"window_size": 24, "fullatt_block_indexes": [1]},
        QWEN_IDS,
        QWEN_TOKENS,
        "Qwen2VL",
        QWEN_PROCESSOR,
    ),
    "qwen3_vl": (
        QWEN_TEXT,
        QWEN | {"num_position_embeddings": 25, "deepstack_visual_indexes": [0, 1]},
        QWEN_IDS,
        QWEN_TOKENS,
        "Qwen2VL",
        QWEN_PROCESSOR,
    ),
}
SIZES = oracles.SIZES | {"vocab_size": 264, "max_position_embeddings": 4096}
FOLLOWING = [5, 6, 7]


def pictures(*sizes):
    random = np.random.default_rng(0)
    return [Image.fromarray(random.integers(0, 256, (*size, 3), np.uint8)) for size in sizes]


def opened(images):
    contents = [io.BytesIO() for _ in images]
    for image, content in zip(images, contents, strict=True):
        image.save(content, "PNG")
    return Images.open_bytes(*(content.getvalue() for content in contents))


def check(model, inputs, oracle, **theirs):
    """Compare the logits after the prompt, and after each of a few more tokens."""
    ids = torch.tensor([inputs["input_ids"].as_numpy()[0].tolist() + FOLLOWING])
    for name in {"token_type_ids", "mm_token_type_ids"} & theirs.keys():
        theirs[name] = (ids == 259).int()
    with torch.no_grad():
        expected = oracle(input_ids=ids, **theirs).logits[0, -1 - len(FOLLOWING) :].numpy()
    generator = Generator(model, params_for(model, chunk_size=50))
    generator.set_inputs(inputs)
    found = [generator.get_logits()[0, 0]]
    for id in FOLLOWING:
        generator.append_tokens([id])
        found.append(generator.get_logits()[0, 0])
    assert abs(np.array(found) - expected).max() < oracles.TOLERANCE


@pytest.mark.parametrize("name", CASES)
def test_images(name, tmp_path):
    text, tower, outer, tokens, kind, settings = CASES[name]
    config = transformers.AutoConfig.for_model(
        name, text_config=SIZES | text, vision_config=dict(tower), **outer
    )
    oracle = oracles.randomized(transformers.AutoModelForImageTextToText, config)
    oracle.save_pretrained(tmp_path / "in")
    processor = getattr(transformers, f"{kind}ImageProcessorPil")(**settings)
    processor.save_pretrained(tmp_path / "in")
    tiny_media.write_tokenizer(tmp_path / "in", tokens)
    model, images = (
        oracles.built(tmp_path / "in", tmp_path / "out"),
        pictures((61, 150), (9, 5), (100, 93)),
    )
    marker = {"Gemma3": tokens[1], "Qwen2VL": tokens[1] + tokens[0] + tokens[2]}.get(
        kind, tokens[0]
    )
    inputs = model.create_multimodal_processor()(
        f"a{marker}b{marker}{marker}c", images=opened(images)
    )
    theirs = dict(processor([images], return_tensors="pt"))
    theirs.pop("num_crops", None)
    theirs |= {"Gemma3": {"token_type_ids": 0}, "Qwen2VL": {"mm_token_type_ids": 0}}.get(kind, {})
    assert model.type == name
    check(model, inputs, oracle, **theirs)


@pytest.fixture(scope="module")
def phi(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phi")
    # transformers counts an image's tokens for 32 patches on a side.
    tower = tiny_media.VISION | {
        "image_size": 64,
        "crop_size": 64,
        "patch_size": 2,
        "num_hidden_layers": 3,
        "image_token_id": 259,
    }
    audio = dict.fromkeys(
        ["hidden_size", "ext_pw_out_channel", "depthwise_separable_out_channel"], 32
    )
    audio |= {
        "intermediate_size": 40,
        "num_blocks": 2,
        "num_attention_heads": 2,
        "nemo_conv_channels": 8,
        "bias_max_distance": 20,
        "audio_token_id": 260,
    }
    config = transformers.AutoConfig.for_model(
        "phi4_multimodal", vision_config=tower, audio_config=audio, **SIZES
    )
    oracle = oracles.randomized(transformers.AutoModelForCausalLM, config)
    scaling = oracle.model.embed_tokens_extend.audio_embed.encoder.encoder_embedding
    scaling.global_mean.uniform_(18, 22), scaling.global_invstd.uniform_(0.2, 0.4)
    oracle.save_pretrained(folder / "in")
    tiny_media.write_json(
        folder / "in/preprocessor_config.json",
        {"size": {"height": 64, "width": 64}, "dynamic_hd": 4},
    )
    tiny_media.write_tokenizer(folder / "in", ["<|image|>", "<|audio|>"])
    return oracle, oracles.built(folder / "in", folder / "out")


def speech(seconds):
    samples = np.random.default_rng(0).standard_normal(int(16000 * seconds), np.float32) / 8
    soundfile.write(content := io.BytesIO(), samples, 16000, "FLOAT", format="WAV")
    theirs = transformers.Phi4MultimodalFeatureExtractor()(
        samples, sampling_rate=16000, return_tensors="pt"
    )
    return Audios.open_bytes(content.getvalue()), theirs


@pytest.mark.parametrize("seconds", [0.33, 5.9, 41])
def test_phi_hears(seconds, phi):
    (oracle, model), (audios, theirs) = phi, speech(seconds)
    check(
        model, model.create_multimodal_processor()("a<|audio_1|>b", audios=audios), oracle, **theirs
    )


@pytest.mark.parametrize("size", [(70, 101), (20, 33), (300, 170)])
def test_phi_sees_and_hears(size, phi):
    (oracle, model), (audios, theirs) = phi, speech(1)
    inputs = model.create_multimodal_processor()(
        "<|image|><|audio|>b", images=opened(pictures(size)), audios=audios
    )
    for ours, name in (
        ("pixel_values", "image_pixel_values"),
        ("image_sizes",) * 2,
        ("image_attention_mask",) * 2,
    ):
        theirs[name] = torch.tensor(inputs[ours].as_numpy()[None])
    check(model, inputs, oracle, **theirs)


@pytest.mark.parametrize(
    "size", [(70, 101), (20, 33), (300, 170), (129, 500), (640, 640), (64, 128)]
)
def test_phi_preprocesses_images_alike(size, phi):
    pytest.importorskip("torchvision", reason="transformers' processor for Phi-4 needs torchvision")
    processor = transformers.Phi4MultimodalImageProcessor(
        size={"height": 64, "width": 64}, patch_size=2, dynamic_hd=4
    )
    theirs = processor(pictures(size), return_tensors="np")
    ours = phi[1].create_multimodal_processor()("<|image|>", images=opened(pictures(size)))
    assert ours["input_ids"].shape()[1] == theirs["num_img_tokens"][0]
    assert np.array_equal(ours["image_attention_mask"], theirs["image_attention_mask"][0])
    assert abs(ours["pixel_values"].as_numpy() - theirs["image_pixel_values"][0]).max() < 1e-4


def test_the_tiny_answers_are_those_of_transformers(tiny_whisper, tiny_smolvlm):
    for folder, kind, name, ids, arrays, expected in (
        (
            tiny_whisper,
            transformers.WhisperForConditionalGeneration,
            "decoder_input_ids",
            tiny_media.WHISPER_PROMPT,
            {"input_features": tiny_media.FEATURES},
            tiny_media.HEARD,
        ),
        (
            tiny_smolvlm,
            transformers.Idefics3ForConditionalGeneration,
            "input_ids",
            tiny_media.IMAGE_PROMPT,
            {"pixel_values": tiny_media.PIXELS[None]},
            tiny_media.SEEN,
        ),
    ):
        oracle = kind.from_pretrained(folder.with_name("source"))
        given = {
            key: torch.tensor(each)
            for key, each in (arrays | {name: [ids + expected[:-1]]}).items()
        }
        best = oracle(**given).logits[0, len(ids) - 1 :].topk(2)
        assert best.indices[:, 0].tolist() == expected
        assert (best.values[:, 0] - best.values[:, 1]).min() > 0.01


def test_smolvlm_reads_a_drawing_with_its_real_weights(smollm2, tmp_path):
    """`smollm2` skips it where the Hub cannot be reached."""
    if not os.environ.get("SPOKE_ALL_TEXT"):
        pytest.skip("it takes a minute, so it needs SPOKE_ALL_TEXT=1")
    image = Image.new("RGB", (600, 100), "white")
    pytest.importorskip("PIL.ImageDraw").Draw(image).text(
        (20, 10), "Wheel 42", "black", font_size=70
    )
    image.save(path := tmp_path / "words.png")
    answer = generate(
        "What does it say?", "HuggingFaceTB/SmolVLM-256M-Instruct", images=[path], max_new_tokens=20
    )
    assert "wheel42" in "".join(answer).lower().replace(" ", "")
