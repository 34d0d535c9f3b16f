"""Patterns match as in `tokenizers`, whether they run on a table or by backtracking."""

import random
import sys

import pytest
from model_patterns import PATTERNS

import spoke_tokenizers as ours
from spoke_tokenizers.patterns.regex import compiled
from spoke_tokenizers.patterns.table import Table

theirs = pytest.importorskip("tokenizers")

EVERY_CHARACTER = "".join(map(chr, [*range(0xD800), *range(0xE000, sys.maxunicode + 1)]))
POSIX = "alnum alpha ascii blank cntrl digit graph lower print punct space upper xdigit word"
CLASSES = [*(rf"\{letter}" for letter in "wdsh"), r"[\w]", r"[^\W\d]", "(?W)\\w", "."]
CLASSES += [f"[[:{name}:]]" for name in POSIX.split()]
CLASSES += [rf"\p{{{name}}}" for name in "L Lu LC M N P S Z C Cn Han Common Unknown".split()]
CLASSES += [r"\p{Punct}", r"\p{Word}", r"\p{Emoji}", r"\p{In_Basic Latin}", r"\p{^Hira}"]
CLASSES += [r"(?i)[\p{Lu}&&[^a-f]]", r"(?i)\p{Ll}", "(?i)[^k-s]"]
# Large classes and what needs backtracking are rarer, since together they are slow to compile.
ATOMS = [*"abcAB1 é中", r"\n", r"\s", r"\S", ".", "[ab]", "[^a\\n]", "ss", "[]a-]", "ß"] * 4
ATOMS += [r"\w", r"\d", r"\P{Ll}", r"[\p{L}&&[^a-b]]", r"\x{1F642}", r"\R"]
ANCHORS = ["^", "$", r"\A", r"\z", "(?<=a)", r"(?<!\s)"] * 2 + [r"\Z", r"\b", r"\B", "(?<=ab|c)"]
REPEATS = [*[""] * 9, *"? * + ?? *? +? ?+ *+ ++ {2} {1,3} {,2} {2,} {1,2}? {2}? {1,2}+".split()]
GROUPS = ["(?:", "(?:", "(", "(?i:", "(?m:", "(?>"]


def marked(library, pattern, text):
    return library.normalizers.Replace(library.Regex(pattern), "\0").normalize_str(text)


def random_pattern(generator, depth=2):
    def item():
        kind = generator.random()
        if kind < 0.1:
            return generator.choice(ANCHORS)
        if kind < 0.2 and depth:
            return f"(?{generator.choice('=!')}{random_pattern(generator, 0)})"
        if kind < 0.4 and depth:
            # A loop over an empty match has rules of its own in each engine.
            body = f"(?:{random_pattern(generator, depth - 1)}){generator.choice(ATOMS)}"
            return f"{generator.choice(GROUPS)}{body}){generator.choice(REPEATS)}"
        return generator.choice(ATOMS) + generator.choice(REPEATS)

    ways = range(generator.choice([1, 1, 2, 3]))
    return "|".join("".join(item() for _ in range(generator.randint(1, 3))) for _ in ways)


@pytest.mark.parametrize("pattern", CLASSES)
def test_a_class_has_the_same_characters(pattern):
    found, expected = (
        set(marked(each, f"(?:{pattern})+", EVERY_CHARACTER)) for each in (ours, theirs)
    )
    assert sorted(map(ord, found ^ expected))[:20] == []


@pytest.mark.parametrize("seed", range(2))
def test_random_patterns_split_and_replace_alike(seed):
    generator, tables = random.Random(seed), 0
    for _ in range(250):
        pattern = random_pattern(generator)
        how = generator.choice(list(ours.SplitDelimiterBehavior)).value, generator.random() < 0.3
        splits = [each.pre_tokenizers.Split(each.Regex(pattern), *how) for each in (ours, theirs)]
        tables += isinstance(compiled(pattern), Table)
        for size in 1, 2, 5, 9, 14:
            text = "".join(generator.choices("aaabbcAB1  \n\ré中🙂", k=size))
            assert marked(ours, pattern, text) == marked(theirs, pattern, text), (pattern, text)
            found, expected = (each.pre_tokenize_str(text) for each in splits)
            assert found == expected, (pattern, how, text)
    assert 100 < tables < 240


def random_word_pattern(generator):
    """Like those of real models, it has no empty match and does not look behind."""
    atoms = [*"aab1 é", r"\s", r"\S", "[ab]", "[^a]", "[é中1]"]

    def branch():
        items = [generator.choice(atoms) + generator.choice(["", "", "+", "{1,3}"])]
        for _ in range(generator.randrange(3)):
            item = generator.choice(atoms) + generator.choice(["", "", "?", "*", "+"])
            items.insert(generator.randint(0, len(items)), item)
        return "".join(items) + generator.choice(["", "", "", r"(?!\S)", r"\z"])

    return "|".join(branch() for _ in range(generator.randint(1, 4)))


@pytest.mark.parametrize("seed", range(2))
def test_random_patterns_isolate_alike_one_after_another(seed):
    generator = random.Random(seed)
    for _ in range(150):
        patterns = [random_word_pattern(generator) for _ in range(2)]
        has_gaps, pair = generator.random() < 0.3, []
        for library in ours, theirs:
            steps = library.pre_tokenizers
            splits = [steps.Split(library.Regex(each), "isolated") for each in patterns]
            pair.append(steps.Sequence([steps.Split("\n", "removed")] * has_gaps + splits))
        for size in 3, 9, 30, 30, 150:
            parts = [*"aaabbc1  \né中🙂", "-" * 11, " " * generator.choice([2, 70])]
            text = "".join(generator.choices(parts, k=size))
            found, expected = (each.pre_tokenize_str(text) for each in pair)
            assert found == expected, (patterns, has_gaps, text)


@pytest.mark.parametrize("seed", range(2))
def test_random_patterns_isolate_alike_in_texts_long_enough_to_be_read_in_parts(seed):
    generator = random.Random(seed)
    for _ in range(150):
        last = generator.choice(["", r"|\s+|\S", "|[ab]+|1{1,3}"])
        patterns = [random_word_pattern(generator) + last for _ in range(generator.randint(1, 2))]
        pair = []
        for library in ours, theirs:
            steps = library.pre_tokenizers
            pair.append(
                steps.Sequence([steps.Split(library.Regex(e), "isolated") for e in patterns])
            )
        for size in 260, 400, 900:
            text = "".join(generator.choices([*"aaabbc1  \n" * 4, *"é中🙂"], k=size))
            found, expected = (each.pre_tokenize_str(text) for each in pair)
            assert found == expected, (patterns, text)


@pytest.mark.parametrize(
    "pattern",
    [
        *(r"(a|b)\1", r"(?<x>.)\k<x>", r"(?i)(a)\1", r"a\Kb", r"\((?:[^()]|\g<0>)*\)", r"\X"),
        *("a(?i)b|c", "(?x) a b # c", "a(?#b)c", r"\xC3\xA9", r"\101", r"\cJ", "a{3,1}", "a{,}"),
        *("(?i)ss", "(?i)ß", "(?i)[ß]", "(a)?(?(1)b|c)", "", "(a*)*", "(a|)+b", "{"),
        *("a*b|a", "(?:aaa)*b|(?:aa)*c|aa?", r"\s*\n|\s"),
    ],
)
def test_rarer_syntax(pattern):
    text = "aabb Aa aB C ab ac (a(b)) é\u0301 ß SS a{,} -z\n" + "a" * 700 + " " * 300 + "aac"
    assert marked(ours, pattern, text) == marked(theirs, pattern, text)


@pytest.mark.parametrize("name", PATTERNS)
def test_the_patterns_of_large_models(name):
    generator = random.Random(name)
    pieces = [*"aAbB'sStT12 \t\r\n.,(|é\u0301中ひカ²½।🙂\U000323b0\ua7ce", "  ", "'ll", "123"]
    ids = {symbol: number for number, symbol in enumerate(ours.pre_tokenizers.ByteLevel.alphabet())}
    pair = []
    for library in ours, theirs:
        pair.append(library.Tokenizer(library.models.BPE(ids, [])))
        pair[-1].pre_tokenizer = PATTERNS[name](library)
    assert pair[0].state.current().reads_bytes
    assert not pair[0].state.current().needs_python
    for most in [16] * 1500 + [800] * 60:
        text = "".join(generator.choices(pieces, k=generator.randint(1, most)))
        found, expected = (each.encode(text) for each in pair)
        assert (found.offsets, found.word_ids) == (expected.offsets, expected.word_ids), ascii(text)
