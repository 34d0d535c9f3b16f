"""Patterns without a scanner: their limits, their errors, and where they let a text be cut."""

import random

import pytest
from model_patterns import PATTERNS
from sample_files import CORPUS

import spoke_tokenizers
from spoke_tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from spoke_tokenizers.patterns.backtracking import Backtracker
from spoke_tokenizers.patterns.regex import compiled
from spoke_tokenizers.patterns.tiktoken import from_tiktoken


def replaced(pattern, text):
    return normalizers.Replace(Regex(pattern), "_").normalize_str(text)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("a*b", "a" * 10**6), ("a*b|a", "_" * 10**6), ("(?:a|aa)+b|(?:aaa)*c|aa", "_" * 500_000)],
    ids=["no match", "short matches", "ambiguous"],
)
def test_attempts_that_read_to_the_end_take_linear_time(pattern, expected):
    """Were it quadratic, this would take hours."""
    assert replaced(pattern, "a" * 10**6) == expected


def test_a_table_that_would_be_too_large_is_not_made():
    pattern = "[ab]*a[ab]{40}"
    assert isinstance(compiled(pattern), Backtracker)
    assert replaced(pattern, "ba" + "b" * 41) == "_b"


def test_characters_of_a_later_unicode_are_in_no_class():
    for pattern in r"\p{L}", r"(?=\p{L}{1}).":
        assert replaced(pattern, "\U000323af\U000323b0") == "_\U000323b0"


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        *(("(a", "not closed"), ("a)", "closes no group"), ("[a", "not closed")),
        *(("*a", "follows nothing"), (r"\p{Nothing}", "no property"), ("[b-a]", "is empty")),
        *((r"\2", "group"), ("a{100001}", "more than"), ("(a{999}){999}", "more than")),
        (r"(a)\1\w{5000}", "ranges of characters"),
        pytest.param(r"\W" * 20_000, "ranges of characters", id="many classes"),
        pytest.param("(" * 5000, "nested too deeply", id="deep"),
        pytest.param("a" * 200_001, "may have 200000", id="long"),
    ],
)
def test_a_bad_pattern_is_refused_with_the_cause(pattern, cause):
    with pytest.raises(ValueError, match=cause):
        Regex(pattern)


def test_any_text_as_a_pattern_runs_or_is_a_value_error():
    generator, ran = random.Random(0), 0
    parts = [*"()[]{}|*+?^$.\\-,:<>=!&#12aixpk", "(?", r"\p{", r"\x{", "[:"]
    for _ in range(1000):
        pattern = "".join(generator.choices(parts, k=generator.randint(1, 7)))
        try:
            Regex(pattern)
        except ValueError:
            continue
        ran += isinstance(replaced(pattern, "a1 x"), str)
    assert ran > 200


@pytest.mark.parametrize("name", PATTERNS)
def test_a_long_text_is_shared_among_threads(tokenizer, name):
    tokenizer.pre_tokenizer = PATTERNS[name](spoke_tokenizers)
    text, native = (CORPUS + " 1234½ 中文。\n文 ") * 200, tokenizer.state.current().native
    assert native.first_cut(text) < 100
    assert tokenizer.encode_ids([text], threads=3)[0].tolist() == native.analyze(text)[0]


@pytest.mark.parametrize("pattern", [r"\w+ \w+", r"\w+(?= )| ", r"(?<=a) \w*| |\w", r" ?\w+$| ?\w"])
def test_a_pattern_that_sees_past_a_space_allows_no_cut(tokenizer, pattern):
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(pattern), "isolated")
    assert tokenizer.state.current().cuts.letters == ""


def test_a_cut_after_a_line_minds_the_spelling_of_a_letters_first_byte():
    ids = {symbol: number for number, symbol in enumerate(pre_tokenizers.ByteLevel.alphabet())}
    tokenizer = Tokenizer(models.BPE(ids | {"Ċ\xd7": 256}, [("Ċ", "\xd7")]))
    spelling = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    words = pre_tokenizers.Split(Regex(r"Ġ?[a-z]+|Ċ\p{S}*|."), "isolated")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([spelling, words])
    assert len(tokenizer.encode("a\n\u05d0" * 20_000).ids) == 60_000


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [(r"\w+", "a²", "_²"), (r"\W", "a²", "a_"), (r"\d{2}?", "12a", "_a"), (r"\u{61}", "ab", "_b")],
)
def test_tiktokens_syntax_is_respelled(pattern, text, expected):
    assert replaced(from_tiktoken(pattern), text) == expected


@pytest.mark.parametrize("pattern", ["a(?i)b|c", "(?m)^a", r"[\w--b]", "[[:alpha:]]"])
def test_what_tiktoken_reads_otherwise_is_refused(pattern):
    with pytest.raises(ValueError, match="not supported"):
        from_tiktoken(pattern)
