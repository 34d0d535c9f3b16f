"""GPT-2 and the SIGMORPHON 2022 English words, from `shared/` beside the repository."""

import json
from pathlib import Path

import pytest
from by_the_rules import PlainEncoder

from spoke_knockout import Settings, fit, read_lexicon, score
from spoke_tokenizers import Tokenizer

MORPHOLOGY = Path(__file__).resolve().parents[4].parent / "shared" / "morphology"

pytestmark = pytest.mark.skipif(not MORPHOLOGY.is_dir(), reason=f"{MORPHOLOGY} is absent")


@pytest.fixture(scope="module")
def gpt2():
    try:
        return Tokenizer.from_pretrained("openai-community/gpt2")
    except ValueError:
        raise
    except Exception as error:  # The Hub's errors come from several libraries.
        pytest.skip(f"gpt2 cannot be downloaded: {error}")


@pytest.fixture(scope="module")
def dev():
    return read_lexicon(MORPHOLOGY / "eng.word.dev.tsv")


@pytest.fixture(scope="module")
def unseen():
    entries = read_lexicon(MORPHOLOGY / "eng.word.test.gold.tsv")
    return [entry for entry in entries if entry.concatenates]


def test_one_round_gives_the_figures_of_an_independent_implementation(gpt2, dev, unseen):
    after = fit(gpt2, [entry for entry in dev if entry.concatenates], Settings(rounds=1)).tokenizer
    merges = json.loads(after.to_str())["model"]["merges"]
    assert (50_000 - len(merges), sum(len(merge) > 2 for merge in merges)) == (1487, 5838)
    assert [round(100 * score(each, unseen).f1, 1) for each in (gpt2, after)] == [26.3, 46.9]


def test_annealed_and_reified_it_scores_higher_and_runs_by_the_rules(gpt2, dev, unseen):
    after = fit(gpt2, dev, Settings(anneal=True, reify=True)).tokenizer
    assert score(after, unseen).f1 >= 0.5
    plain = PlainEncoder(after)
    words = [entry.word for entry in unseen[::20]]
    for word in *words, "".join(words[:30]):
        assert after.encode(f" {word}").ids == plain.encode(f"Ġ{word}")
