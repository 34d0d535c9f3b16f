"""The aarch64 and Windows wheels of spoke-tokenizers give the token ids of the x86_64 one."""

import contextlib
import json
import random
from pathlib import Path

import pytest

from samples import slow
from targets import ARM, HOST, WINDOWS, needs_arm, needs_wine
from wheelbench import Options, Project
from wheelbench.process import Task
from wheelbench.target import Target
from wheelbench.target.environment import Siblings
from wheelbench.target.installation import install_wheels
from wheelbench.target.runner import create_environment

ROOT = Path(__file__).resolve().parents[2]
NAME = "spoke-tokenizers"
FETCH = """\
import json, shutil, sys
sys.path.insert(0, sys.argv[1])
import inputs

try:
    shutil.copy(inputs.gpt2_file(), "tokenizer.json")
    texts = [inputs.text(kind) for kind in inputs.TEXTS]
except inputs.InputUnavailableError as error:
    print(error)
else:
    with open("real.json", "w") as file:
        json.dump(texts, file)
"""
ENCODE = """\
import json, platform, sys
import spoke_tokenizers

with open("texts.json") as file:
    texts = json.load(file)
tokenizer = spoke_tokenizers.Tokenizer.from_file("tokenizer.json")
batch, starts = (part.tolist() for part in tokenizer.encode_ids(texts, threads=2))
with open(sys.argv[1], "w") as file:
    json.dump({
        "machine": [sys.platform, platform.machine()],
        "isa": spoke_tokenizers.active_isa(),
        "ids": [tokenizer.encode(text).ids for text in texts],
        "batch": [batch[start:end] for start, end in zip(starts, starts[1:])],
    }, file)
"""
PIECES = (
    *"'s 't 're 've 'm 'll 'd 'S ' a Z wheel 7 2048 ½ ٣ . -- _ é ß Ж 车 の 한 ا 🙂 𐐀".split(),
    *(" ", "  ", "\n", "\r\n", "\t", "\x00", "\x1f", "\x7f", "\x85", "\xa0", "\u2028", "\u3000"),
    *("\u0301", "\u200d", "\ufeff", "<|endoftext|>"),
)


def generated_texts():
    """Every kind of character meets every other, at each place in a kernel's block of bytes."""
    chance = random.Random(0)
    texts = ["".join(chance.choices(PIECES, k=chance.randrange(150))) for _ in range(1500)]
    texts += [f"{'a' * place}{piece}b {piece * 70}" for piece in PIECES for place in range(56, 68)]
    scalars = [*range(0xD800), *range(0xE000, 0x20000, 7)]
    return texts + ["".join(map(chr, scalars[at : at + 200])) for at in range(0, len(scalars), 200)]


def slices(text, count=40, size=3000):
    return [text[at : at + size] for at in range(0, len(text), len(text) // count)]


@contextlib.contextmanager
def installed_on(target, folder, *requirements):
    # The user's own cache is used, since a first cross build takes minutes.
    options = Options(packages=[NAME], targets=[target], out=folder / "out")
    [build] = Project(ROOT, options).build().outcomes
    if build.status == "skipped":
        pytest.skip(build.reason)
    assert build.status == "passed", build.log_tail
    wheel = folder / "out" / "wheels" / build.wheel
    siblings = Siblings(frozenset({NAME}), {NAME: wheel}, ())
    with Task(folder / f"{target}.log", 1200) as task:
        environment = create_environment(task, Target.parse(target), siblings)
        install_wheels(environment, {wheel: ()}, requirements)
        yield environment


def encoded_in(environment, folder):
    name = f"{environment.runner}.json"
    environment.run_python("encoding", ["-c", ENCODE, name], folder)
    return json.loads((folder / name).read_text())


@pytest.fixture(scope="module")
def workload(tmp_path_factory):
    return tmp_path_factory.mktemp("same-ids")


@pytest.fixture(scope="module")
def on_x86(workload):
    """GPT-2's ids for the benchmarks' prose, code and translations, and for generated text."""
    with installed_on(HOST, workload, "pip", "platformdirs") as environment:
        output = environment.run_python("downloading", ["-c", FETCH, ROOT / "bench"], workload)
        if not (workload / "real.json").exists():
            pytest.skip(output)
        real = json.loads((workload / "real.json").read_text())
        texts = [piece for text in real for piece in slices(text)] + generated_texts()
        (workload / "texts.json").write_text(json.dumps(texts))
        encoded = encoded_in(environment, workload)
    assert encoded["machine"] == ["linux", "x86_64"]
    assert sum(map(len, encoded["ids"])) > 400_000
    return encoded


@pytest.mark.parametrize(
    ("target", "machine"),
    [
        pytest.param(ARM, ["linux", "aarch64"], marks=needs_arm, id="neon"),
        pytest.param(WINDOWS, ["win32", "AMD64"], marks=needs_wine, id="windows"),
    ],
)
@slow
def test_ids_are_those_of_x86_64(workload, on_x86, target, machine):
    with installed_on(target, workload) as environment:
        encoded = encoded_in(environment, workload)
    assert encoded["machine"] == machine
    assert encoded["isa"] == ("neon" if target == ARM else on_x86["isa"])
    texts = json.loads((workload / "texts.json").read_text())
    for way in ("ids", "batch"):
        for text, found, expected in zip(texts, encoded[way], on_x86[way], strict=True):
            assert found == expected, text
