"""Every kernel splits as the rules and the scalar kernel do, and SPOKE_ISA chooses among them."""

import itertools
import platform
import random

import awkward
import pytest
from plain_bpe import words

from spoke_tokenizers import Regex, Tokenizer, active_isa, models, pre_tokenizers, supported_isas
from spoke_tokenizers.patterns.known import GPT2, SCANNERS

# Each class in each UTF-8 length, contraction letters, and the neighbours of each vector range.
CHARACTERS = (
    "stmdrevlaAzZ@[`{09/:.'&~! \t\n\r\x08\x0e\x1f\x00\x7f"
    "é½×\x85\xa0一倀龥\u4dc0\ua000\ua490４。\u3000\u2028𠀀𝟘🙂"
)
FRAGMENTS = [*CHARACTERS, *" ' " * 4, "'s", "'t", "'re", "'ve", "'m", "'ll", "'d"]


def sample_texts():
    generator = random.Random(0)
    texts = ["".join(generator.choices(FRAGMENTS, k=generator.randrange(120))) for _ in range(60)]
    # These cross a 64-byte block at each of their bytes.
    tails = ["'s", "'lla", "  a", " 's", "\u3000\u3000a", "倀a", "𝟘0123", ".\n\n/a", "a倀AB", "。a"]
    texts += ["a0" * 29 + "a" * extra + tail for tail, extra in itertools.product(tails, range(8))]
    return texts + awkward.texts(60, longest=90)


TEXTS = sample_texts()


def split(splitter):
    tokenizer = Tokenizer(models.WordLevel({"<unk>": 0}))
    tokenizer.pre_tokenizer = splitter
    return [[text[a:b] for a, b in tokenizer.encode(text).offsets] for text in TEXTS]


@pytest.fixture(params=supported_isas())
def isa(request, monkeypatch):
    monkeypatch.setenv("SPOKE_ISA", request.param)
    assert active_isa() == request.param


@pytest.mark.usefixtures("isa")
def test_gpt2_follows_the_rules():
    expected = [[word.decode() for word in words(text)] for text in TEXTS]
    assert split(pre_tokenizers.Split(Regex(GPT2), "isolated")) == expected


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("pattern", SCANNERS, ids=range(len(SCANNERS)))
def test_a_scanner_splits_as_the_regex_package_does(pattern):
    scanned = pre_tokenizers.Split(Regex(pattern), "isolated")
    assert split(scanned) == split(pre_tokenizers.Split(Regex(f"(?:{pattern})"), "isolated"))


@pytest.mark.usefixtures("isa")
def test_berts_scanner_equals_its_two_steps():
    steps = [pre_tokenizers.Split(Regex(r"\s"), "removed"), pre_tokenizers.Punctuation()]
    assert split(pre_tokenizers.BertPreTokenizer()) == split(pre_tokenizers.Sequence(steps))


def test_default_is_the_fastest(monkeypatch):
    monkeypatch.setenv("SPOKE_ISA", "")
    assert active_isa() == supported_isas()[-1]


def test_neon_is_offered_on_arm_only():
    assert ("neon" in supported_isas()) == (platform.machine().lower() in ("aarch64", "arm64"))


def test_an_unknown_isa_and_one_of_another_cpu_are_errors_that_list_the_choices(monkeypatch):
    foreign = "avx2" if "neon" in supported_isas() else "neon"
    for name, cause in ("sse9", "not an instruction set"), (foreign, "not supported by this CPU"):
        monkeypatch.setenv("SPOKE_ISA", name)
        with pytest.raises(RuntimeError, match=f"{name} is {cause}.*{', '.join(supported_isas())}"):
            split(pre_tokenizers.WhitespaceSplit())
