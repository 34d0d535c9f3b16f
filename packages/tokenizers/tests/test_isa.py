"""Every kernel splits as the rules and the scalar kernel do, and SPOKE_ISA chooses among them."""

import itertools
import json
import platform
import random

import isa_process
import pytest
from sample_files import boundary_model, document

from spoke_tokenizers import supported_isas

# Each class in each UTF-8 length, contraction letters, and the neighbours of each vector range.
CHARACTERS = (
    "stmdrevlaAzZ@[`{09/:'& \t\n\r\x08\x0e\x1f\x00\x7f"
    "é½×\x85\xa0一倀龥\u4dc0\ua000\ua490４。\u3000\u2028𠀀𝟘🙂"
)
FRAGMENTS = [*CHARACTERS, *" ' " * 4, "'s", "'t", "'re", "'ve", "'m", "'ll", "'d"]
MODEL = boundary_model(CHARACTERS)


def sample_texts() -> list[str]:
    generator = random.Random(0)
    texts = ["".join(generator.choices(FRAGMENTS, k=generator.randrange(120))) for _ in range(300)]
    texts += map("".join, itertools.product("'sl \n\u3000.", repeat=4))
    # These cross a 64-byte block at each of their bytes.
    for tail in ("'s", "'lla", "'rea", "  a", " 's", "\u3000\u3000a", "倀a", "𝟘0", "𠀀a", "\n\n"):
        texts += ["a0" * 29 + "a" * extra + tail for extra in range(8)]
    return texts


TEXTS = sample_texts()


@pytest.fixture(scope="module")
def ids_by_isa() -> dict[str, list[list[int]]]:
    # A token hides whether its neighbour could have joined it, so try the opposite ranks too.
    models = (MODEL, boundary_model(CHARACTERS[::-1]))
    jobs = [(json.dumps(document(model)), TEXTS) for model in models]
    return {isa: list(itertools.chain(*isa_process.encode(isa, jobs))) for isa in supported_isas()}


@pytest.mark.parametrize("isa", supported_isas())
def test_kernel_follows_the_rules(ids_by_isa: dict[str, list[list[int]]], isa: str) -> None:
    for text, ids in zip(TEXTS, ids_by_isa[isa], strict=False):
        assert ids == MODEL.encode(text), ascii(text)


@pytest.mark.parametrize("isa", supported_isas()[1:])
def test_vector_kernel_equals_scalar(ids_by_isa: dict[str, list[list[int]]], isa: str) -> None:
    assert ids_by_isa[isa] == ids_by_isa["scalar"]


def test_default_is_the_fastest() -> None:
    assert json.loads(isa_process.run("", []).stdout)[0] == supported_isas()[-1]


def test_neon_is_offered_on_arm_only() -> None:
    assert ("neon" in supported_isas()) == (platform.machine().lower() in ("aarch64", "arm64"))


def test_unknown_isa_is_an_error_that_lists_the_choices() -> None:
    error = isa_process.run("sse9", [(json.dumps(document(MODEL)), [])]).stderr
    assert "RuntimeError: SPOKE_ISA=sse9 is not an instruction set" in error
    assert ", ".join(supported_isas()) in error


def test_isa_of_another_cpu_is_an_error() -> None:
    foreign = "avx2" if "neon" in supported_isas() else "neon"
    error = isa_process.run(foreign, []).stderr
    assert f"RuntimeError: SPOKE_ISA={foreign} is not supported by this CPU" in error
