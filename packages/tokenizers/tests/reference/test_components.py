"""Every component, built from Python in both libraries, on generated text."""

import json
import pickle
import random

import awkward
import pytest
import real_files
from observing import lookups, seen

import spoke_tokenizers
from spoke_tokenizers.patterns import known

tokenizers = pytest.importorskip("tokenizers")

BEHAVIORS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
PATTERNS = ["' '", "'th'", "''", r"Regex(r'\d+|(?i)S')", "Regex('a*')", r"Regex(r'^\s|\.$')"]
PATTERNS += [r"Regex(r'[\p{L}&&[^a-z]]\h?|\x{7684}|\d{1,2}+\z')", "Regex(' {2,}')"]
NORMALIZERS = [
    *(
        f"{name}()"
        for name in "NFD NFKD NFC NFKC Lowercase StripAccents Nmt ByteLevel Strip".split()
    ),
    *(f"Replace({pattern}, '<é>')" for pattern in PATTERNS if pattern not in ("''", "Regex('a*')")),
    "Strip(left=False)",
    "Prepend('▁x')",
    "Replace(' ', '')",
    "BertNormalizer()",
    "BertNormalizer(False, False, True, False)",
    "Precompiled(charsmap())",
    "Sequence([NFKD(), StripAccents(), Lowercase(), NFC(), Strip()])",
]
PRE_TOKENIZERS = [
    *(f"{name}()" for name in "BertPreTokenizer ByteLevel Digits Metaspace UnicodeScripts".split()),
    *(f"Split({p}, '{how}', {i})" for p in PATTERNS for how in BEHAVIORS for i in (False, True)),
    *(f"Split(Regex({pattern!r}), 'isolated')" for pattern in known.SCANNERS),
    *(f"Punctuation('{how}')" for how in BEHAVIORS),
    "Whitespace()",
    "WhitespaceSplit()",
    "ByteLevel(add_prefix_space=False, use_regex=False)",
    "CharDelimiterSplit('的')",
    "Digits(individual_digits=True)",
    "FixedLength(length=3)",
    "Metaspace('_', 'first', False)",
    "Metaspace(prepend_scheme='never')",
    "Sequence([WhitespaceSplit(), Metaspace(prepend_scheme='first')])",
    "Sequence([Digits(True), Punctuation(), ByteLevel()])",
]
MODELS = [
    "BPE(IDS, MERGES)",
    "BPE(IDS, MERGES, unk_token='<unk>')",
    "BPE(IDS, MERGES, unk_token='<unk>', fuse_unk=True, ignore_merges=True)",
    "BPE(IDS, MERGES, unk_token='<unk>', byte_fallback=True)",
    "BPE(IDS, [('t', '##h'), ('##a', '##a')], unk_token='<unk>', continuing_subword_prefix='##')",
    "BPE(IDS, [('h', 'e</w>')], unk_token='<unk>', end_of_word_suffix='</w>')",
    "BPE(IDS, MERGES, unk_token='<unk>', dropout=1.0)",
    "WordPiece(IDS, unk_token='<unk>', max_input_chars_per_word=6)",
    "WordLevel(IDS)",
    "Unigram(SCORES, 0)",
    "Unigram(SCORES, 0, True)",
]
PROCESSORS = [
    "ByteLevel()",
    "ByteLevel(add_prefix_space=False, trim_offsets=False)",
    "BertProcessing(('[SEP]', 1), ('[CLS]', 2))",
    "RobertaProcessing(('</s>', 1), ('<s>', 2))",
    "RobertaProcessing(('</s>', 1), ('<s>', 2), trim_offsets=True, add_prefix_space=False)",
    "TemplateProcessing('x $0 y:2', ['$B:3', 'x:1', '$A', 'y'], [('x', 1), "
    "{'id': 'y', 'ids': [2, 3], 'tokens': ['p', 'q']}])",
    "Sequence([ByteLevel(), TemplateProcessing('x $A', 'x $A $B:1', [(1, 'x')])])",
    "Sequence([TemplateProcessing('x $A', 'x $A $B:1', [(1, 'x')]), ByteLevel()])",
    "Sequence([BertProcessing(('[SEP]', 1), (' [CLS]', 2)), ByteLevel()])",
    "Sequence([ByteLevel(), RobertaProcessing(('</s>', 1), ('<s>', 2))])",
    "Sequence([ByteLevel(add_prefix_space=False), ByteLevel()])",
]
DECODERS = [
    *(
        f"{name}()"
        for name in "ByteLevel WordPiece ByteFallback Fuse BPEDecoder CTC Metaspace".split()
    ),
    "WordPiece('a', cleanup=False)",
    "CTC('a', 'the', False)",
    "Metaspace(prepend_scheme='never')",
    "Strip('a', 2, 0)",
    "Replace(Regex('a+'), '\\\\1')",
    "Sequence([Replace('▁', ' '), ByteFallback(), Fuse(), Strip(' ', 1, 0)])",
]

PACKED = "ids", "offsets", "type_ids", "attention_mask", "special_tokens_mask"
MERGES = [("t", "h"), ("th", "e"), ("a", "a"), ("aa", "a"), ("▁", "the"), ("Ġ", "the"), ("的", "a")]
TOKENS = [
    "<unk>",
    *"atheingbs.,'的▁Ġ é1",
    *map("".join, MERGES),
    "ing",
    "##ing",
    "##h",
    "##e",
    "##a",
]
TOKENS += ["##aa", "e</w>", "a</w>", "he</w>", "<pad>", "|", " do not", "n't", "' ", "Ã", "©"]
TOKENS += [f"<0x{byte:02X}>" for byte in range(0xF0)]
TEXTS = awkward.texts(250, extra=["aaa", "<unk>"])


def charsmap():
    import base64

    document = json.loads(real_files.path_of("google-t5/t5-small").read_bytes())
    return base64.b64decode(document["normalizer"]["precompiled_charsmap"])


def build(package, module, code):
    names = {"Regex": package.Regex, "charsmap": charsmap, "MERGES": MERGES}
    names["IDS"] = {token: number for number, token in enumerate(TOKENS)}
    names["SCORES"] = [(token, -1.0 - number % 7 / 4) for number, token in enumerate(TOKENS)]
    return eval(code, {**vars(getattr(package, module)), **names})


def both(**codes):
    """Ours has been through a pickle, and through a file that the reference has written."""
    modules = {"post_processor": "processors"}

    def make(package):
        tokenizer = package.Tokenizer(build(package, "models", codes.get("model", MODELS[3])))
        for name, code in codes.items():
            setattr(tokenizer, name, build(package, modules.get(name, f"{name}s"), code))
        return tokenizer

    ours, theirs = make(spoke_tokenizers), make(tokenizers)
    assert json.loads(ours.to_str()) == json.loads(theirs.to_str())
    ours = pickle.loads(pickle.dumps(spoke_tokenizers.Tokenizer.from_str(theirs.to_str())))
    assert json.loads(ours.to_str()) == json.loads(theirs.to_str())
    return ours, theirs


def assert_same(ours, theirs, texts=TEXTS):
    for text in texts:
        assert seen(ours.encode(text)) == seen(theirs.encode(text)), ascii(text)


@pytest.mark.parametrize("code", NORMALIZERS)
def test_normalizer(code):
    ours, theirs = both(normalizer=code, pre_tokenizer="FixedLength(1)", model="WordLevel(IDS)")
    texts = awkward.texts(1500)
    assert list(map(ours.normalizer.normalize_str, texts)) == list(
        map(theirs.normalizer.normalize_str, texts)
    )
    assert_same(ours, theirs, texts)


@pytest.mark.parametrize("code", PRE_TOKENIZERS)
def test_pre_tokenizer(code):
    ours, theirs = both(pre_tokenizer=code)
    for text in TEXTS + awkward.texts(3000 * ("p{N}" in code), longest=60):
        expected = theirs.pre_tokenizer.pre_tokenize_str(text)
        assert ours.pre_tokenizer.pre_tokenize_str(text) == expected, ascii(text)
    assert_same(ours, theirs, TEXTS[:50])


@pytest.mark.parametrize("splitter", ["Metaspace()", "ByteLevel()", "Sequence([])"])
@pytest.mark.parametrize("code", MODELS)
def test_model(code, splitter):
    ours, theirs = both(model=code, pre_tokenizer=splitter)
    assert_same(ours, theirs)
    for text in filter(None, TEXTS):
        expected = [token.as_tuple() for token in theirs.model.tokenize(text)]
        assert [token.as_tuple() for token in ours.model.tokenize(text)] == expected


@pytest.mark.parametrize("code", [None, *PROCESSORS])
def test_post_processor_with_pairs_words_truncation_and_padding(code):
    pair = both(pre_tokenizer="ByteLevel()", **({"post_processor": code} if code else {}))
    generator = random.Random(0)
    for _ in range(200):
        is_split, special = generator.random() < 0.3, generator.random() < 0.8
        given = [text[:10] for text in generator.sample(TEXTS, generator.choice([1, 2]))]
        given = [text.split("a") if is_split else text for text in given]
        strategy = generator.choice(["longest_first", "longest_first", "only_first", "only_second"])
        cutting = {"stride": generator.randrange(3), "strategy": strategy}
        sides, length = generator.choices(["left", "right"], k=2), generator.randrange(4, 40)
        padding = {"length": generator.choice([None, 20]), "pad_type_id": 4, "direction": sides[1]}
        results = []
        for tokenizer in pair:
            try:
                tokenizer.enable_truncation(length, direction=sides[0], **cutting)
                tokenizer.enable_padding(**padding)
                found = tokenizer.encode(
                    *given, is_pretokenized=is_split, add_special_tokens=special
                )
                # Here a token is in two sequences, and the reference names either by chance.
                places = None if str(code).startswith("Sequence([Template") else lookups(found)
                results.append([seen(found), places, tokenizer.padding, tokenizer.truncation])
                # A batch stays packed, and has its own code for these columns.
                batch = [tuple(given) if given[1:] else given[0]] * 2
                [packed, _] = tokenizer.encode_batch(batch, is_split, special)
                results[-1] += [getattr(packed, name) for name in PACKED], seen(packed)
                results[-1].append(seen(pickle.loads(pickle.dumps(found))))
            except BaseException as error:  # The reference panics for a stride that is too long.
                assert tokenizer is pair[1] or isinstance(error, ValueError)  # noqa: PT017
                results.append("refused")
        assert results[0] == results[1], (given, length, cutting, sides)


def test_an_added_token_that_spells_a_space_is_trimmed_after_another():
    pair = both(post_processor="Sequence([ByteLevel(), TemplateProcessing()])", model="BPE()")
    for tokenizer in pair:
        tokenizer.add_tokens(["one", "Ġtwo"])
    assert_same(*pair, ["one Ġtwo", "oneĠtwo"])


@pytest.mark.parametrize("code", [None, *DECODERS])
def test_decoder_whole_and_streamed(code):
    ours, theirs = both(**({"decoder": code} if code else {}))
    generator = random.Random(0)
    euro = [TOKENS.index(f"<0x{byte:02X}>") for byte in "€".encode()]
    for _ in range(500):
        ids = generator.choices([*range(TOKENS.index("<0x00>")), *euro * 3], k=6)
        ids[2:2] = euro * generator.randrange(2)
        assert ours.decode(ids) == theirs.decode(ids), ids
        streamed = []
        for package, tokenizer in (spoke_tokenizers, ours), (tokenizers, theirs):
            stream = package.decoders.DecodeStream(ids[:1])
            try:
                streamed.append([stream.step(tokenizer, each) for each in (*ids[1:], ids[:2])])
            except Exception as error:
                streamed.append("Invalid prefix" in str(error))
        assert streamed[0] == streamed[1], ids


@pytest.mark.filterwarnings("ignore::spoke_tokenizers.ConversionWarning")
@pytest.mark.parametrize("normalizer", ["Sequence([])", "Lowercase()", "Prepend('▁')"])
def test_added_tokens_with_every_flag(normalizer):
    generator, letters = random.Random(0), "aB_é. \u3000"
    for _ in range(60):
        pair = both(normalizer=normalizer, pre_tokenizer="Metaspace(prepend_scheme='first')")
        # The reference panics on some tokens that start with whitespace and strip it too.
        drawn = ("".join(generator.choices(letters, k=3)).lstrip() for _ in range(4))
        contents = list(dict.fromkeys(drawn))
        flags = ["single_word", "lstrip", "rstrip", "normalized", "special"]
        options = [
            {flag: generator.random() < 0.5 for flag in generator.sample(flags, 3)}
            for _ in contents
        ]
        texts = ["".join(generator.choices([*letters, *contents], k=12)) for _ in range(10)]
        plain, results = generator.random() < 0.2, []
        for package, tokenizer in zip((spoke_tokenizers, tokenizers), pair, strict=True):
            tokens = [package.AddedToken(c, **o) for c, o in zip(contents, options, strict=True)]
            counts = tokenizer.add_tokens(tokens[1:]), tokenizer.add_special_tokens(tokens[:1])
            tokenizer.encode_special_tokens = plain
            found = tokenizer.encode_batch(texts)
            decoded = [tokenizer.decode(each.ids, skip) for each in found for skip in (False, True)]
            results.append(
                [counts, list(map(seen, found)), decoded, json.loads(tokenizer.to_str())]
            )
        assert results[0] == results[1]


def test_custom_components_and_the_strings_that_they_get():
    def observe(package):
        log = []

        class Custom:
            def normalize(self, text):
                text.nfkc()
                text.filter(lambda character: not character.isdigit())
                text.replace(package.Regex(r"\s+"), " ")
                text.map(lambda character: "a" if character == "b" else character)
                text.append("!")
                text.prepend("ß")
                text.uppercase()
                log.append((text.original, text.normalized))

            def pre_tokenize(self, whole):
                whole.split(lambda _, text: text.split(" ", "merged_with_next"))
                whole.split(lambda _, t: [t[0:1], t[1 : len(str(t))]] if str(t)[1:] else [t])
                whole.normalize(lambda text: text.lowercase())
                log.extend(whole.get_splits(kind, "byte") for kind in ("original", "normalized"))

            def decode_chain(self, tokens):
                return [f"{token}|" for token in tokens]

        tokenizer = package.Tokenizer(build(package, "models", MODELS[1]))
        tokenizer.normalizer = package.normalizers.Normalizer.custom(Custom())
        tokenizer.pre_tokenizer = package.pre_tokenizers.PreTokenizer.custom(Custom())
        tokenizer.decoder = package.decoders.Decoder.custom(Custom())
        found = [tokenizer.encode(f"a{text}") for text in TEXTS]
        whole = package.PreTokenizedString("the aaa的")
        package.pre_tokenizers.Whitespace().pre_tokenize(whole)
        whole.tokenize(tokenizer.model.tokenize)
        found += whole.to_encoding(type_id=1), package.Encoding.merge(found[:4])
        return log, list(map(seen, found)), tokenizer.decode(found[3].ids)

    assert observe(spoke_tokenizers) == observe(tokenizers)


@pytest.mark.parametrize(
    "module", ["", "decoders", "models", "normalizers", "pre_tokenizers", "processors"]
)
def test_every_public_name_of_the_reference_is_here(module):
    ours, theirs = (getattr(each, module, each) for each in (spoke_tokenizers, tokenizers))
    training = {"train", "train_from_iterator", "get_trainer"}
    for name, kind in vars(theirs).items():
        if isinstance(kind, type) and kind.__module__.startswith("tokenizers"):
            mine = getattr(ours, name)
            instance = {"AddedToken": "a", "Token": None}.get(name)
            known = {
                *dir(mine(instance) if instance else mine),
                *getattr(mine, "__annotations__", ()),
            }
            assert {each for each in dir(kind) if each[0] != "_"} - known <= training, name
