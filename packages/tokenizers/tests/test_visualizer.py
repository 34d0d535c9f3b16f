"""The HTML of `tools.EncodingVisualizer`."""

import sys
import types
from xml.etree import ElementTree

import pytest
import sample_files
from plain_bpe import PlainBpe

from spoke_tokenizers import Tokenizer, models, pre_tokenizers, processors
from spoke_tokenizers.tools import Annotation, EncodingVisualizer

FAMILY = "👩\N{ZERO WIDTH JOINER}👩\N{ZERO WIDTH JOINER}👧"


@pytest.fixture
def by_byte():
    return sample_files.load(sample_files.document(PlainBpe([])))


@pytest.fixture
def by_word():
    words = {word: id for id, word in enumerate(["?", "a", "chunk", "<s>", "</s>"])}
    tokenizer = Tokenizer(models.WordLevel(words, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.BertProcessing(("</s>", 4), ("<s>", 3))
    return tokenizer


def shown(tokenizer, text, annotations=None, **options):
    """The body, parsed as XML, which forgives no stray markup."""
    page = EncodingVisualizer(tokenizer, False, **options)(text, annotations)
    return ElementTree.fromstring(page[page.index("<body>") : page.index("</html>")])


def elements(body, kind):
    return [each for each in body.iter() if kind in each.get("class", "").split()]


def texts(body, kind):
    return ["".join(each.itertext()) for each in elements(body, kind)]


def test_tokens_keep_their_spaces_and_name_their_ids(tokenizer, plain):
    text = "The wheel, then  the other wheels"
    spelled = {id: token.decode(errors="replace") for token, id in plain.ids.items()}
    body, ids = shown(tokenizer, text), plain.encode(text)
    assert texts(body, "token") == [spelled[id] for id in ids]
    assert [int(each.get("title").split()[0]) for each in elements(body, "token")] == ids


@pytest.mark.parametrize("grapheme", ["🙂", FAMILY, "🇯🇵", "👍🏽", "e\u0301", "❤\ufe0f", "ש"])
def test_a_grapheme_stays_whole_and_counts_its_tokens(by_byte, grapheme):
    body = shown(by_byte, f"a{grapheme}{grapheme}")
    assert texts(body, "token") == ["a", grapheme, grapheme]
    size = str(len(grapheme.encode()))
    assert [each.get("data-count") for each in elements(body, "token")] == [None, size, size]


def test_unknown_dropped_and_added_tokens_are_told_apart(by_word):
    by_word.enable_truncation(3)
    by_word.enable_padding(length=20)
    body = shown(by_word, "a chunk  of")
    assert texts(body, "token") == ["a", "chunk", "of"]
    assert texts(body, "unknown") == ["of"]
    assert texts(body, "non-token") == [" ", "  "]
    assert texts(body, "line") == ["5 tokens, 1 unknown", "<s>a chunk  of</s>"]


@pytest.mark.parametrize("name", list(sample_files.small_tokenizers()))
def test_every_model_shows_the_whole_text_and_all_its_tokens(name):
    tokenizer = sample_files.small_tokenizers()[name]
    for text in "", " ", "the  wheels, abc ﬁ 🙂 مرحبا ":
        body, encoding = shown(tokenizer, text), tokenizer.encode(text)
        spans = list(body.iter("span"))
        assert "".join("".join(span.itertext()) for span in spans) == text
        titles = [each.get("title") for each in body.iter() if each.get("title")]
        lines = "\n".join(title for title in titles if title != "no token").splitlines()
        assert [int(line.split()[0]) for line in lines] == encoding.ids


def test_markup_is_text_wherever_it_comes_from():
    markup = "\"'><script>alert(1)</script>&amp;"
    tokenizer = Tokenizer(models.WordLevel({markup: 0}, markup))
    tokenizer.post_processor = processors.BertProcessing((markup, 0), (markup, 0))
    body = shown({markup: tokenizer}, markup, [Annotation(0, len(markup), markup)])
    assert {each.tag for each in body.iter()} == {"body", "style", "div", "span", "b", "bdi"}
    assert texts(body, "token") == texts(body, "label") == [markup]
    assert texts(body, "special-token") == [markup, markup]
    assert elements(body, "token")[0].get("title") == f"0 {markup}"


def test_each_line_takes_its_direction_from_its_own_text(by_word):
    body = shown(by_word, "\u202eשלום a\r\nمی\u200cرود\x00", [Annotation(1, 5, "word")])
    lines = body.findall(".//div[@dir='auto']")
    own = ["".join(span.text or "" for span in line.iter("span")) for line in lines]
    assert own[1] == "می\u200cرود"
    assert texts(body, "hidden") == [r"\u202e", r"\r\n", r"\x00"]
    kinds = "hidden", "label", "special-token"
    assert {each.tag for kind in kinds for each in elements(body, kind)} == {"bdi"}


def test_annotations_may_overlap_and_cut_tokens_but_not_graphemes(by_word):
    given = [(2, 4, "start"), (0, 7, "all"), (9, 10, "family"), (3, 3, "empty")]
    body = shown(by_word, f"a chunk {FAMILY}", given, annotation_converter=lambda a: Annotation(*a))
    assert texts(body, "annotation") == ["a", " ", "ch", "unk", FAMILY]
    assert texts(body, "line")[1] == f"<s>a chstartunkall {FAMILY}family</s>"
    assert len({each.get("style") for each in elements(body, "label")}) == 3


def test_tokenizers_stand_side_by_side_line_for_line(by_byte, by_word):
    body = shown({"bytes": by_byte, "words": by_word}, "a\nchunk")
    assert [["".join(cell.itertext()) for cell in line] for line in elements(body, "line")] == [
        ["bytes: 7 tokens", "words: 4 tokens"],
        [r"a\n", r"<s>a\n"],
        ["chunk", "chunk</s>"],
    ]


def test_the_page_goes_to_a_file_or_its_body_to_the_notebook(by_word, tmp_path, monkeypatch):
    visualizer, displayed = EncodingVisualizer(by_word), []
    page = visualizer("a 🙂", default_to_notebook=False)
    visualizer.save(tmp_path / "page.html", "a 🙂")
    assert (tmp_path / "page.html").read_bytes() == page.encode()
    notebook = types.SimpleNamespace(display=displayed.append, HTML=str)
    monkeypatch.setitem(sys.modules, "IPython.display", notebook)
    assert visualizer("a 🙂") is None
    assert displayed == [page[page.index("<style>") : page.index("</body>")]]
    monkeypatch.setitem(sys.modules, "IPython.display", None)
    with pytest.raises(ImportError, match="default_to_notebook=False"):
        visualizer("a")


@pytest.mark.parametrize(
    ("text", "annotation", "error", "cause"),
    [
        ("abc", Annotation(2, 4, "x"), ValueError, "'x', from 2 to 4, .* 3 characters"),
        ("abc", Annotation(-1, 2, "x"), ValueError, "from -1 to 2"),
        ("abc", Annotation(2, 1, "x"), ValueError, "from 2 to 1"),
        ("abc", (0, 1, "x"), TypeError, "annotation_converter"),
        (b"abc", Annotation(0, 1, "x"), TypeError, "text must be a string"),
        ("\ud800", Annotation(0, 1, "x"), ValueError, "surrogate"),
    ],
)
def test_a_mistake_names_its_cause(by_word, text, annotation, error, cause):
    with pytest.raises(error, match=cause):
        shown(by_word, text, [annotation])
