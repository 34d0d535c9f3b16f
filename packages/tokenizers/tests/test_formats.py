"""Rank files, Tekken, SentencePiece and llama2.c, on small files whose ids are known."""

import base64
import codecs
import itertools
import json
import pickle
import random
import struct

import pytest
from plain_bpe import BYTES, PlainBpe
from sample_files import BYTE_PIECES, CONTROLS, CORPUS, END, PIECES, rank_file, sentencepiece_file

from spoke_tokenizers import ConversionWarning, Tokenizer, TokenizerFileError

AB = PlainBpe([(b"a", b"b"), (b" ", b"ab"), (b"1", b"2")])
LLAMA = [*CONTROLS, *BYTE_PIECES, *PIECES]


def tekken_file():
    vocab = [{"rank": i, "token_bytes": base64.b64encode(t).decode()} for t, i in AB.ids.items()]
    config = {"pattern": r" ?\S+|\s", "default_vocab_size": 288, "default_num_special_tokens": 30}
    return json.dumps({"config": config, "vocab": vocab}).encode()


def llama2c_file():
    texts = [(f"\n{text}\n" if kind == 3 else text.replace("▁", " "), s) for text, s, kind in LLAMA]
    entries = (struct.pack("<fI", score, len(text)) + text.encode() for text, score in texts)
    return struct.pack("<I", 6) + b"".join(entries)


FILES = {
    "tiktoken": (lambda path: Tokenizer.from_tiktoken(path, "gpt2"), rank_file(AB)),
    "tekken": (Tokenizer.from_tekken, tekken_file()),
    "sentencepiece": (Tokenizer.from_sentencepiece, sentencepiece_file(LLAMA, 2, True)),
    "llama2c": (Tokenizer.from_llama2c, llama2c_file()),
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "the file").write_bytes(content)
        return tmp_path / "the file"

    return save


def test_ranks_merge_as_tiktoken_describes(saved):
    """Any two neighbours merge if together they are a token, the lowest rank first."""
    generator = random.Random(0)
    words = [
        "".join(generator.choices("abc", k=generator.randint(2, 5))).encode() for _ in range(70)
    ]
    ranks = {token: rank for rank, token in enumerate(dict.fromkeys([*BYTES, *words]))}
    lines = (base64.b64encode(token) + b" %d\n" % rank for token, rank in ranks.items())
    tokenizer = Tokenizer.from_tiktoken(saved(b"".join(lines)), "gpt2")
    for size in [*range(1, 80)] * 3:
        word = "".join(generator.choices("abc", k=size))
        parts = [word.encode()] if word.encode() in ranks else [BYTES[ord(c)] for c in word]
        while found := [
            (ranks[left + right], index)
            for index, (left, right) in enumerate(itertools.pairwise(parts))
            if left + right in ranks
        ]:
            index = min(found)[1]
            parts[index : index + 2] = [parts[index] + parts[index + 1]]
        assert tokenizer.encode(word).ids == [ranks[part] for part in parts], word


def test_special_tokens_of_a_rank_file_are_matched_until_switched_off(saved):
    content = codecs.BOM_UTF8 + rank_file(AB).replace(b"\n", b"\r\n\r\n")
    tokenizer = Tokenizer.from_tiktoken(saved(content), "CL100K_base", {END: 300})
    assert tokenizer.encode(f"ab{END} ab").ids == [256, 300, 257]
    assert (tokenizer.decode([256, 300]), tokenizer.decode([300], False)) == ("ab", END)
    assert Tokenizer.from_str(tokenizer.to_str()).encode(END).ids == [300]
    tokenizer.encode_special_tokens = True
    assert tokenizer.encode(END).ids == list(END.encode())
    with pytest.raises(ValueError, match="id 299 is not in the vocabulary"):
        tokenizer.decode([299])


def test_another_pattern_has_tiktokens_syntax_and_drops_what_it_does_not_match(saved):
    tokenizer = Tokenizer.from_tiktoken(saved(rank_file(AB)), r"[a-z]+$|\d{1,2}+")
    assert tokenizer.encode("ab\n11212?ab").tokens == ["1", "1", "2", "1", "2", "ab"]


@pytest.mark.parametrize(
    "name", ["", "cl200k", "llama3.1", "llama 3", "gpt2\n", "Qwen/Qwen2.5-7B", "command-r+ (v2)"]
)
def test_an_unknown_name_is_not_taken_for_a_pattern(saved, name):
    with pytest.raises(ValueError, match="none of gpt2"):
        Tokenizer.from_tiktoken(saved(rank_file(AB)), name)


@pytest.mark.parametrize(("pattern", "ids"), [(".", [97, 98]), (".+", [256]), ("ab|a", [256])])
def test_a_short_pattern_is_not_taken_for_a_name(saved, pattern, ids):
    assert Tokenizer.from_tiktoken(saved(rank_file(AB)), pattern).encode("ab").ids == ids


@pytest.mark.parametrize("kind", ["tiktoken", "tekken"])
def test_ranks_join_a_pair_of_surrogates_and_replace_a_lone_one(saved, tmp_path, kind):
    load, content = FILES[kind]
    loaded = load(saved(content))
    loaded.save_compiled(tmp_path / "compiled")
    text, valid = "\udc00\ud83d\ude42 ab\ud800", "\ufffd🙂 ab\ufffd"
    ids = loaded.encode(valid).ids
    copies = Tokenizer.from_file(tmp_path / "compiled"), pickle.loads(pickle.dumps(loaded))
    for tokenizer in loaded, *copies:
        for encoding in tokenizer.encode(text), tokenizer.encode_batch(["a", text])[1]:
            assert encoding.ids == ids
            assert sorted(set(encoding.offsets)) == [(0, 1), (1, 3), (3, 6), (6, 7)]
        assert tokenizer.encode(text, text).ids == ids * 2
        assert tokenizer.encode_ids([text])[0].tolist() == ids


def test_tekken_puts_its_special_tokens_first_and_cuts_its_vocabulary(saved):
    tokenizer = Tokenizer.from_tekken(saved(tekken_file()))
    assert tokenizer.encode("12 ab<s>").ids == [30 + each for each in (*b"12", 257, *b"<s>")]
    assert tokenizer.decode([1, 3, 29, 286], False) == "<s>[INST]<SPECIAL_29>ab"


@pytest.mark.parametrize("model_type", [1, 2], ids=["Unigram", "BPE"])
def test_sentencepiece_squeezes_spaces_and_keeps_symbols_whole(saved, model_type):
    pieces = [*CONTROLS, *PIECES, ("ca", 0, 4)]
    tokenizer = Tokenizer.from_sentencepiece(saved(sentencepiece_file(pieces, model_type)))
    encoding = tokenizer.encode("  ab  cab 车轮 ")
    assert encoding.ids == [4, 6, 10, 8, 6, 0]
    assert encoding.offsets == [(2, 4), (4, 6), (6, 8), (8, 9), (9, 10), (10, 12)]
    assert tokenizer.decode([1, *encoding.ids]) == "ab cab  ⁇ "


@pytest.mark.parametrize(
    "header", [b"", struct.pack("<3I", len(LLAMA), 1, 2)], ids=["plain", "counted"]
)
def test_llama2c_is_read_in_both_layouts(saved, header):
    tokenizer = Tokenizer.from_llama2c(saved(header + llama2c_file()))
    assert tokenizer.encode("abc é").ids == [260, 265, 262, 0xC3 + 3, 0xA9 + 3]
    assert tokenizer.decode([1, *tokenizer.encode(CORPUS).ids]) == CORPUS


def test_llama2c_is_written_with_a_text_whose_ids_change(saved, tokenizer):
    path = saved(FILES["sentencepiece"][1])
    with pytest.warns(ConversionWarning, match="other ids for ' a  b '"):
        Tokenizer.from_sentencepiece(path).save_llama2c(path)
    assert path.read_bytes() == llama2c_file()
    with pytest.raises(ValueError, match="can only hold a BPE model with byte fallback"):
        tokenizer.save_llama2c(path)


@pytest.mark.parametrize("name", FILES)
def test_a_file_of_another_format_or_cut_short_is_refused_by_name(saved, name):
    load, content = FILES[name]
    others = [other for key, (_, other) in FILES.items() if key != name]
    for wrong in [b"", content[:99], content[:-5] + b"\xff", *others]:
        with pytest.raises(TokenizerFileError, match=r"the file: \w"):
            load(saved(wrong))


@pytest.mark.parametrize("name", FILES)
def test_random_damage_gives_a_tokenizer_or_an_error_that_names_the_file(saved, name):
    (load, content), generator, refused = FILES[name], random.Random(0), 0
    for _ in range(40):
        at = generator.randrange(len(content))
        path = saved(content[:at] + generator.randbytes(generator.randrange(3)) + content[at + 1 :])
        try:
            load(path).encode("ab")
        except TokenizerFileError as error:
            refused += str(error).startswith(str(path))
    assert refused > 10
