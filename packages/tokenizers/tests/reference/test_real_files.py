"""Every real file beside its own reference, on real and generated text, under every SPOKE_ISA."""

import base64
import functools
import itertools
import json
import pickle
import random
import warnings

import awkward
import pytest
import real_files
from observing import seen

from spoke_tokenizers import ConversionWarning, Tokenizer, supported_isas

tokenizers = pytest.importorskip("tokenizers")
tiktoken = pytest.importorskip("tiktoken")
sentencepiece = pytest.importorskip("sentencepiece")
hypothesis = pytest.importorskip("hypothesis")
st = hypothesis.strategies

RANKED = ["cl100k_base", "o200k_base", "llama3", "llama4", "tekken_240718", "tekken_240911"]
PIECES = ["t5", "xlm-roberta", "mistral-v1", "mistral-v3"]
# As Meta's tokenizer.py has it. OpenAI's come from tiktoken itself.
LLAMA3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
SPECIAL = [
    "<|endoftext|>",
    "<mask>",
    "[SEP]",
    "<s>",
    "</s>",
    "<unk>",
    "[INST]",
    "[REFERENCE_DOC_1]",
]


@functools.cache
def generated():
    found = awkward.texts(1500, extra=SPECIAL) + awkward.texts(100, longest=200, seed=1)
    parts = st.sampled_from(awkward.FRAGMENTS) | st.text(st.characters(codec="utf-8"), max_size=8)

    @hypothesis.settings(derandomize=True, database=None, deadline=None, max_examples=400)
    @hypothesis.given(st.lists(parts, max_size=40).map("".join))
    def collect(text):
        found.append(text)

    collect()
    return found


def openai_pattern(name):
    from tiktoken_ext import openai_public

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: {})
        return getattr(openai_public, name)()["pat_str"]


class JsonCase:
    def __init__(self, name, path):
        self.load = functools.partial(Tokenizer.from_file, path)
        self.reference = tokenizers.Tokenizer.from_file(str(path))
        self.decode = self.reference.decode

    def encode(self, texts):
        encodings = self.reference.encode_batch(texts, add_special_tokens=False)
        return ((encoding.ids, encoding.offsets) for encoding in encodings)


class RankedCase:
    def __init__(self, name, path):
        if name.startswith("tekken"):
            self.load = functools.partial(Tokenizer.from_tekken, path)
            document = json.loads(path.read_bytes())
            config = document["config"]
            pattern, first = config["pattern"], config["default_num_special_tokens"]
            entries = document["vocab"][: config["default_vocab_size"] - first]
            pairs = [(entry["token_bytes"], first + entry["rank"]) for entry in entries]
        else:
            self.load = functools.partial(Tokenizer.from_tiktoken, path, name)
            openai_name = name.replace("llama4", "o200k_base")
            pattern = LLAMA3 if name == "llama3" else openai_pattern(openai_name)
            pairs = map(bytes.split, path.read_bytes().splitlines())
        ranks = {base64.b64decode(token): int(rank) for token, rank in pairs}
        self.reference = tiktoken.Encoding(
            name, pat_str=pattern, mergeable_ranks=ranks, special_tokens={}
        )
        self.decode = self.reference.decode

    def encode(self, texts):
        return ((self.reference.encode_ordinary(text), None) for text in texts)


class PiecesCase:
    def __init__(self, name, path):
        self.load = functools.partial(Tokenizer.from_sentencepiece, path)
        self.reference = sentencepiece.SentencePieceProcessor(model_file=str(path))
        self.decode = self.reference.decode

    def encode(self, texts):
        for text in texts:
            found = self.reference.encode(text, return_type="offset_mapping")
            yield found["ids"], found["offsets"]


@pytest.fixture(scope="module", params=[*real_files.JSON_MODELS, "deepseek", *RANKED, *PIECES])
def case(request):
    name = request.param
    kind = RankedCase if name in RANKED else PiecesCase if name in PIECES else JsonCase
    case = kind(name, real_files.path_of(name))
    case.ours = case.load()
    return case


def all_ids(tokenizer, texts):
    ids, starts = tokenizer.encode_ids(texts)
    return [ids[start:end].tolist() for start, end in itertools.pairwise(starts)]


@pytest.mark.parametrize("source", [generated, real_files.shared_documents], ids=["made", "real"])
def test_ids_offsets_and_text_on_every_isa(case, source, monkeypatch, tmp_path):
    texts, expected = source(), []
    for text, (ids, offsets) in zip(texts, case.encode(texts), strict=True):
        encoding = case.ours.encode(text, add_special_tokens=False)
        assert encoding.ids == ids, ascii(text)
        assert offsets is None or encoding.offsets == offsets, ascii(text)
        assert case.ours.decode(ids) == case.decode(ids), ascii(text)
        expected.append(ids)
    case.ours.save_compiled(tmp_path / "compiled")
    for isa in supported_isas():
        monkeypatch.setenv("SPOKE_ISA", isa)
        assert all_ids(Tokenizer.from_file(tmp_path / "compiled"), texts) == expected, isa


def test_any_ids_decode_as_in_the_reference(case):
    generator = random.Random(0)
    special = case.ours.get_added_tokens_decoder() if not isinstance(case, JsonCase) else ()
    known = sorted(set(case.ours.get_vocab().values()).difference(special))
    for _ in range(2000):
        ids = generator.choices(known[: generator.choice([300, 1200, None])], k=5)
        assert case.ours.decode(ids) == case.decode(ids), ids


@pytest.mark.parametrize("model", real_files.JSON_MODELS)
def test_a_saved_file_is_the_references_and_pairs_are_the_same(model):
    ours = Tokenizer.from_file(real_files.path_of(model))
    theirs = tokenizers.Tokenizer.from_file(str(real_files.path_of(model)))
    assert json.loads(ours.to_str()) == json.loads(theirs.to_str())
    assert ours.get_vocab_size() == theirs.get_vocab_size()
    for each in ours, theirs:
        each.enable_truncation(40, stride=3)
        each.enable_padding(pad_to_multiple_of=8)
    batch = [*generated()[:100], *itertools.pairwise(generated()[100:200])]
    assert list(map(seen, ours.encode_batch(batch))) == list(map(seen, theirs.encode_batch(batch)))


@pytest.mark.parametrize("name", ["cl100k_base", "llama4"])
def test_a_rank_file_converts_exactly_and_silently(name):
    ours = Tokenizer.from_tiktoken(real_files.path_of(name), name, {"<|endoftext|>": 200_500})
    with warnings.catch_warnings(action="error"):
        theirs = tokenizers.Tokenizer.from_str(ours.to_str())
    assert all_ids(ours, generated()) == [each.ids for each in theirs.encode_batch(generated())]


@pytest.mark.parametrize("name", ["t5", "mistral-v1"])
def test_sentencepiece_converts_with_a_warning_and_plain_text_keeps_its_ids(name):
    ours = Tokenizer.from_sentencepiece(real_files.path_of(name))
    with pytest.warns(ConversionWarning) as caught:
        theirs = tokenizers.Tokenizer.from_str(ours.to_str())
    assert "special tokens in text" in str(caught[0].message)
    text = " The wheel's  36 spokes:\n\t车轮 ﬁne "
    assert theirs.encode(text).ids == ours.encode(text).ids
    assert ours.encode("a</s>").ids != theirs.encode("a</s>").ids


@pytest.mark.parametrize("kind", ["word", "char"])
@pytest.mark.parametrize(
    "options", [{}, {"byte_fallback": True, "user_defined_symbols": ["in"]}], ids=str
)
def test_sentencepieces_word_and_character_models(kind, options, tmp_path):
    texts = generated()[:400]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts[:200]),
        model_prefix=tmp_path / kind,
        model_type=kind,
        vocab_size=330,
        hard_vocab_limit=False,
        minloglevel=2,
        **options,
    )
    case = PiecesCase(kind, tmp_path / f"{kind}.model")
    case.load().save_compiled(tmp_path / "compiled")
    expected = case.reference.encode(texts)
    for ours in pickle.loads(pickle.dumps(case.load())), Tokenizer.from_file(tmp_path / "compiled"):
        assert all_ids(ours, texts) == expected
        assert ours.decode_batch(expected) == case.decode(expected)


def test_llama2c_from_mistral_keeps_the_ids_of_all_but_the_space_symbol(tmp_path):
    path = real_files.path_of("mistral-v1")
    with pytest.warns(ConversionWarning, match="other ids for 'a▁b'"):
        Tokenizer.from_sentencepiece(path).save_llama2c(tmp_path / "tokenizer.bin")
    ours = Tokenizer.from_llama2c(tmp_path / "tokenizer.bin")
    texts = [text for text in generated() if "▁" not in text]
    expected = sentencepiece.SentencePieceProcessor(model_file=str(path)).encode(texts)
    assert all_ids(ours, texts) == expected
    assert ours.decode_batch(expected) == texts


def test_from_pretrained_and_the_ready_made_classes():
    import spoke_tokenizers

    gpt2, bert = real_files.JSON_MODELS[0], real_files.JSON_MODELS[4]
    files = [str(real_files.from_hub(gpt2, name)) for name in ("vocab.json", "merges.txt")]
    words = str(real_files.from_hub(bert, "vocab.txt"))
    assert Tokenizer.from_pretrained(gpt2).encode("Hello world").ids == [15496, 995]

    def observe(package):
        made = [
            package.BertWordPieceTokenizer.from_file(words),
            package.ByteLevelBPETokenizer(*files, lowercase=True, unicode_normalizer="nfkc"),
            package.CharBPETokenizer.from_file(*files, unk_token="!", suffix=""),
            package.SentencePieceBPETokenizer(*files, unk_token="!", replacement="Ġ"),
            package.SentencePieceUnigramTokenizer(),
        ]
        encodings = [each.encode("Héllo  wörld, 车", "again") for each in made]
        return [json.loads(each.to_str()) for each in made], list(map(seen, encodings))

    assert observe(spoke_tokenizers) == observe(tokenizers)
