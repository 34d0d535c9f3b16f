"""The real gpt2 file, beside tokenizers 0.23.3."""

import json
import random
import sys
from pathlib import Path

import isa_process
import pytest

from spoke_tokenizers import Tokenizer, supported_isas

tokenizers = pytest.importorskip("tokenizers")

TEXT_FOLDER = Path(__file__).resolve().parents[4].parent / "shared" / "text"
TEXT_FILES = sorted(TEXT_FOLDER.glob("*.txt"))


def test_reference_is_the_pinned_release() -> None:
    assert tokenizers.__version__ == "0.23.3"


@pytest.mark.usefixtures("gpt2_path")
def test_from_pretrained() -> None:
    encoding = Tokenizer.from_pretrained("openai-community/gpt2").encode("Hello world<|endoftext|>")
    assert encoding.ids == [15496, 995, 50256]
    assert encoding.tokens == ["Hello", "Ġworld", "<|endoftext|>"]


@pytest.mark.skipif(not TEXT_FILES, reason=f"there are no texts in {TEXT_FOLDER}")
@pytest.mark.parametrize("path", TEXT_FILES, ids=[path.name for path in TEXT_FILES])
def test_whole_file_on_every_isa(gpt2_json: str, path: Path) -> None:
    text = path.read_bytes().decode()
    [expected] = tokenizers.Tokenizer.from_str(gpt2_json).encode_batch_fast([text])
    for isa in supported_isas():
        [[ids]] = isa_process.encode(isa, [(gpt2_json, [text])])
        assert ids == expected.ids, isa
    assert Tokenizer.from_str(gpt2_json).decode(ids, skip_special_tokens=False) == text


@pytest.mark.parametrize("option", ["add_prefix_space", "use_regex"])
def test_byte_level_option(gpt2_json: str, option: str) -> None:
    document = json.loads(gpt2_json)
    document["pre_tokenizer"][option] = option == "add_prefix_space"
    texts = [
        "",
        "a.b",
        " it's",
        "\nx<|endoftext|>y <|endoftext|>",
        Path(__file__).read_text("utf-8"),
    ]
    ours = Tokenizer.from_str(json.dumps(document)).encode_batch(texts)
    theirs = tokenizers.Tokenizer.from_str(json.dumps(document)).encode_batch(texts)
    assert [encoding.ids for encoding in ours] == [encoding.ids for encoding in theirs]


def test_vocabulary_and_decoding(gpt2_json: str) -> None:
    ours = Tokenizer.from_str(gpt2_json)
    theirs = tokenizers.Tokenizer.from_str(gpt2_json)
    assert ours.get_vocab() == theirs.get_vocab()
    generator = random.Random(0)
    sequences = [[token_id] for token_id in range(theirs.get_vocab_size())]
    sequences += [generator.choices(range(256), k=6) for _ in range(20_000)]
    assert ours.decode_batch(sequences) == theirs.decode_batch(sequences)


def test_numpy_takes_the_ids_without_a_copy(gpt2_json: str) -> None:
    numpy = pytest.importorskip("numpy")
    tokenizer = Tokenizer.from_str(gpt2_json)
    ids, starts = tokenizer.encode_ids(["Hello world"])
    array = numpy.asarray(ids)
    assert (array.dtype, numpy.asarray(starts).dtype) == (numpy.uint32, numpy.int64)
    assert tokenizer.decode(array) == "Hello world"
    array[0] = 7
    assert ids[0] == 7


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_is_bounded(gpt2_json: str) -> None:
    tokenizer = Tokenizer.from_str(gpt2_json)
    generator = random.Random(0)
    to_text = bytes(b"etaoinsr"[byte % 8] if byte > 5 else ord(" ") for byte in range(256))

    def resident_kilobytes_after(megabytes: int) -> int:
        for _ in range(10 * megabytes):
            tokenizer.encode(generator.randbytes(100_000).translate(to_text).decode())
        return int(Path("/proc/self/status").read_text().partition("VmRSS:")[2].split()[0])

    full = resident_kilobytes_after(3)
    # Keeping all of these words would take more than 30 MB.
    assert resident_kilobytes_after(12) - full < 12_000
