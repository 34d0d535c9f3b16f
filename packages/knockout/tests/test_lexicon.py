"""The three formats of lexicons, alignment, and the holdout."""

import random

import pytest
from toys import lexicon, marked

from spoke_knockout import Entry, InputError, hold_out, read_lexicon

SIGMORPHON = """\
unkind\tun @@kind\t010
cups\tcup @@s\t100
teacups\ttea @@cup @@s\t101
ice creams\tice cream @@s\t100
"""
MORPHYNET = """\
kind\tunkind\tJ\tJ\tun\tprefix
unkind\tunkindness\tJ\tN\tness\tsuffix
bake\tbaking\tV|V.PTCP;PRS\tbake|ing
eat\tate\tV|PST\t-
"""
CELEX = """\
dogsbody\t((dog)[N],(s)[N|N.N],(body)[N])[N]
teacupful\t(((tea)[N],(cup)[N])[N],(ful)[N|N.])[N]
unknown\t
7\\bookseller\\3\\C\\((book)[N],((sell)[V],(er)[N|V.])[N])[N]\\N
8\\bazaar\\2\\U\\\\N
"""


@pytest.fixture
def read(tmp_path):
    def read(content, format=None):
        path = tmp_path / "my léxicon.tsv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_lexicon(path, format)

    return read


@pytest.mark.parametrize(
    ("text", "morphemes", "words"),
    [
        (SIGMORPHON, "un|kind cup|s tea|cup|s ice cream|s", "unkind cups tea|cups ice creams"),
        (MORPHYNET, "un|kind un|kind|ness bak|ing", "unkind unkindness baking"),
        (CELEX, "dog|s|body tea|cup|ful book|sell|er", "dogs|body teacupful book|seller"),
    ],
    ids=["sigmorphon", "morphynet", "celex"],
)
def test_each_format_is_told_and_read_however_it_was_saved(read, text, morphemes, words):
    entries = read(text)
    assert " ".join(map(marked, entries)) == morphemes
    assert " ".join(marked(entry, "words") for entry in entries) == words
    assert read("\ufeff" + text.replace("\n", " \r\n\t\t\r\n").replace("\t", " \t")) == entries


@pytest.mark.parametrize(
    ("morphemes", "expected"),
    [
        ("in move able s", "im|move|able|s"),
        ("run ing", "runn|ing"),
        ("hepta ad s", "hept|ad|s"),
        ("happy ness", "happi|ness"),
        ("kurd ish ify", "Kurd|ify"),
        ("elegant ce", "élégan|ce"),
        ("cafe s", "cafe\u0301|s"),
        ("é té s", "e\u0301|te\u0301|s"),
        ("straße n", "Straße|n"),
        ("İz ler", "İz|ler"),
        ("книга и", "книг|и"),
        ("sheep z", "sheep"),
        ("sled head", "sled head"),
    ],
)
def test_canonical_morphemes_are_aligned_to_letters(morphemes, expected):
    assert marked(Entry.of(expected.replace("|", ""), morphemes.split())) == expected


def test_quotes_are_dropped_only_around_every_field(read):
    assert list(map(marked, read('"cups"\t"cup @@s"\n"as\t"a @@s\n'))) == ["cup|s", '"a|s']


def test_derivations_in_a_circle_end(read):
    assert len(read("a\tab\tN\tN\tb\tsuffix\nab\ta\tN\tN\tc\tSUFFIX\n")) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SIGMORPHON + "\nalone\n", "line 6: expected a word"),
        ("a\ta\tyes\n", "line 1: the flags"),
        (MORPHYNET + "a\tb\tN\tN\tc\tinfix\n", "line 5: the last column"),
        (CELEX + "a\t((a)[N]\n", "line 6: .*lacks a"),
        (b"a\ta\n\xe9\t\xe9\n", "line 2: it is not UTF-8"),
        ("a" * 3000 + "\ta\n", "line 1: it is longer"),
        ("\n", "no analysed word"),
    ],
    ids=range(7),
)
def test_a_bad_line_is_reported_with_its_number(read, content, cause):
    with pytest.raises(InputError, match=f"my léxicon.tsv.*{cause}"):
        read(content)


@pytest.mark.parametrize("text", [SIGMORPHON, MORPHYNET, CELEX], ids=range(3))
def test_damaged_files_are_read_or_refused(read, text):
    generator, outcomes = random.Random(len(text)), set()
    for _ in range(60):
        letters = list(text)
        for _ in range(generator.randint(1, 4)):
            letters[generator.randrange(len(text))] = generator.choice(["", *"\t\n()[],|@\\-é "])
        try:
            entries = read("".join(letters))
        except InputError:
            outcomes.add("refused")
            continue
        outcomes.add("read")
        for entry in entries:
            assert entry.word_boundaries <= entry.boundaries <= set(range(1, len(entry.word)))
    assert outcomes == {"read", "refused"}


def test_the_holdout_follows_the_seed_and_not_the_order():
    words = lexicon(*(f"a-{number}" for number in range(500)))
    kept, held = hold_out(words, 0.2, seed=1)
    assert 70 < len(held) < 130
    assert sorted(kept + held, key=words.index) == words
    assert hold_out(words[::-1], 0.2, seed=1)[1] == held[::-1]
    assert hold_out(words, 0.2, seed=2)[1] != held
