"""The workloads of spoke-knockout: fitting GPT-2 to the words of prose, and using the result."""

import functools
from functools import partial

import inputs
from spoke_knockout import Entry, Settings, count_words, fit
from spoke_tokenizers import Tokenizer
from workload import Trial, Workload

_PINS = inputs.GPT2_SHA256, inputs.SPHINX_SHA256


def encode(kind: str) -> Trial:
    """Encode text with tuple merges, as the tokenizer's own first pass does with pairs."""
    tokenizer, data = _fitted(), inputs.text(kind).encode()

    def reset() -> list[str]:
        tokenizer.reset_cache()
        return list(map(bytes.decode, inputs.documents(data)))

    return Trial(partial(tokenizer.encode_ids, threads=1), reset, len(data))


def fitting(anneal: bool, reify: bool) -> Trial:
    """Go from the tokenizer and the lexicon to a tokenizer that is ready to encode."""
    gpt2, lexicon = Tokenizer.from_file(inputs.gpt2_file()), _lexicon()
    settings = Settings(anneal=anneal, reify=reify)
    return Trial(lambda _: fit(gpt2, lexicon, settings), work=len(lexicon), unit="words")


def counting() -> Trial:
    """Count the words of a text, line by line."""
    text = inputs.text("prose")
    return Trial(count_words, text.splitlines, len(text.encode()))


@functools.cache
def _lexicon() -> list[Entry]:
    """It stands in for a real one: a suffix is what leaves another word of the text."""
    words = count_words([inputs.text("prose").lower()])

    def morphemes(word: str) -> list[str]:
        for suffix in "ing", "ed", "er", "ly", "ment", "able", "s":
            stem = word.removesuffix(suffix)
            if 2 < len(stem) < len(word) and stem in words:
                return [*morphemes(stem), suffix]
        return [word]

    return [Entry.of(word, morphemes(word)) for word in sorted(words)]


@functools.cache
def _fitted() -> Tokenizer:
    return fit(Tokenizer.from_file(inputs.gpt2_file()), _lexicon()).tokenizer


WORKLOADS = [
    *(
        Workload(f"encode_ids[gpt2-knockout-{kind}]", "first pass", partial(encode, kind), _PINS)
        for kind in inputs.TEXTS
    ),
    Workload("fit[gpt2-knockout]", "two rounds", partial(fitting, False, False), _PINS),
    Workload("fit[gpt2-anneal-reify]", "two rounds", partial(fitting, True, True), _PINS),
    Workload("count_words[prose]", "by lines", partial(counting), _PINS),
]
