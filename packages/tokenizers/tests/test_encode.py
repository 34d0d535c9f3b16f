"""Ids, tokens and decoded text."""

import gc
import random
from typing import Any

import pytest
import sample_files
from plain_bpe import PlainBpe
from sample_files import CORPUS, END, load

from spoke_tokenizers import Tokenizer

A, B, C = b"a", b"b", b"c"


@pytest.mark.parametrize(
    ("merges", "text", "ids"),
    [
        ([(A, B), (B, C)], "abc", [256, 99]),
        ([(B, C), (A, B)], "abc", [97, 256]),
        ([(A, A)], "aaa", [256, 97]),
        ([(A, B), (B, C), (A, B)], "abc", [97, 257]),
        ([(B, C), (A, B), (A + B, C)], "abc", [97, 256]),
        ([(A + B, C), (A, B)], "abc", [256]),
        ([(b" ", A), (A, b" "), (b" ", b" ")], "a   a", [97, 258, 256]),
        ([(b"'", b"s"), (b"s", b"o"), (b" ", b"'")], "a'so 'so", [97, 256, 111, 258, 257]),
        ([], "é\0", [0xC3, 0xA9, 0]),
        ([], "", []),
    ],
    ids=[
        "lowest rank first",
        "rank beats position",
        "leftmost among equals",
        "repeated merge has its later rank",
        "token that its merges never reach",
        "merge ranked before its part",
        "last space joins the next word",
        "contraction",
        "no merges",
        "empty text",
    ],
)
def test_pinned_ids(merges: list[tuple[bytes, bytes]], text: str, ids: list[int]) -> None:
    assert load(sample_files.document(PlainBpe(merges))).encode(text).ids == ids


def test_words_of_every_length_follow_the_rules() -> None:
    generator = random.Random(1)
    tokens = [A, B, C]
    merges = []
    for _ in range(60):
        left, right = generator.choices(tokens[:12], k=2)
        merges.append((left, right))
        tokens.append(left + right)
    model = PlainBpe(merges)
    tokenizer = load(sample_files.document(model))
    for size in [*range(1, 70), 127, 128, 129, 1025]:
        # No merge has a d, so a long word is cut there.
        for letters in ("abc", "aaabbbcccd"):
            word = "".join(generator.choices(letters, k=size))
            assert tokenizer.encode(f"{word}\n{word}").ids == model.encode(f"{word}\n{word}")


def test_words_that_differ_only_in_trailing_zero_bytes_are_distinct(tokenizer: Tokenizer) -> None:
    for size in range(20):
        assert tokenizer.encode("!" + "\0" * size).ids == [33] + [0] * size


def test_long_text_splits_as_a_whole(document: dict[str, Any], plain: PlainBpe) -> None:
    document["pre_tokenizer"]["add_prefix_space"] = True
    text = "the" + "  the\n\n \u3000 wheel's" * 4000
    assert load(document).encode(text).ids == plain.encode(" " + text)


@pytest.mark.parametrize("padding", ["", "a" * 20], ids=["short words", "long words"])
def test_ids_stay_right_when_the_cache_fills(padding: str) -> None:
    model = PlainBpe(
        [(A, A), *((bytes([left]), bytes([right])) for left in b"ab" for right in b"ab")]
    )
    tokenizer = load(sample_files.document(model))
    letters = str.maketrans("01", "ab")
    texts = [padding + f"{number:b}".translate(letters) for number in range(30_000)]
    ids, starts = tokenizer.encode_ids(texts, threads=1)
    assert tokenizer.decode(ids) == "".join(texts)
    for index in range(0, len(texts), 101):
        assert ids[starts[index] : starts[index + 1]].tolist() == model.encode(texts[index])


def test_a_word_too_long_for_one_heap_merges_as_its_parts_would() -> None:
    """The later merges are ranked before their parts, so they interrupt their rank's turn."""
    model = PlainBpe([(A + B, A), (A, B), (A + B + A, B), (B, B), (C, A), (B, C), (A, C), (C, B)])
    tokenizer = load(sample_files.document(model))
    generator = random.Random(3)
    parts = ["".join(generator.choices("ab", k=60)) + "d" for _ in range(90)]
    expected = [token_id for part in parts for token_id in model.encode(part)]
    assert [token.id for token in tokenizer.model.tokenize("".join(parts))] == expected


def test_prefix_space_goes_before_each_plain_part(
    document: dict[str, Any], plain: PlainBpe
) -> None:
    document["pre_tokenizer"]["add_prefix_space"] = True
    tokenizer = load(document)
    the = plain.encode(" the")
    assert tokenizer.encode(f"the{END}the{END} the").ids == [*the, len(plain.ids)] * 2 + the
    assert tokenizer.encode("").ids == []


def test_tokens_are_spelled_as_in_the_file() -> None:
    encoding = load(sample_files.document(PlainBpe([(b" ", A)]))).encode(f"é a\n{END}")
    assert encoding.tokens == ["Ã", "©", "Ġa", "Ċ", END]
    assert len(encoding) == 5


def test_reset_cache_keeps_the_ids(tokenizer: Tokenizer, plain: PlainBpe) -> None:
    tokenizer.encode(CORPUS)
    tokenizer.reset_cache()
    assert tokenizer.encode(CORPUS + END).ids == [*plain.encode(CORPUS), len(plain.ids)]


@pytest.mark.parametrize("threads", [1, 2, 7, None])
def test_batch_keeps_its_order(tokenizer: Tokenizer, plain: PlainBpe, threads: int | None) -> None:
    expected = {text: plain.encode(text) for text in ["", CORPUS, *CORPUS.splitlines()]}
    texts = random.Random(2).choices(list(expected), k=8000)
    ids, starts = tokenizer.encode_ids(texts, threads=threads)
    parts = [ids[starts[index] : starts[index + 1]].tolist() for index in range(len(texts))]
    assert parts == [expected[text] for text in texts]
    assert (len(starts), starts[-1]) == (len(texts) + 1, len(ids))


def test_encode_batch_takes_any_iterable(tokenizer: Tokenizer, plain: PlainBpe) -> None:
    lines = CORPUS.splitlines()
    batch = [encoding.ids for encoding in tokenizer.encode_batch(iter(lines))]
    assert batch == [plain.encode(line) for line in lines]
    assert tokenizer.decode_batch(batch) == lines


def test_empty_batch(tokenizer: Tokenizer) -> None:
    ids, starts = tokenizer.encode_ids([])
    assert (ids.tolist(), starts.tolist()) == ([], [0])
    assert tokenizer.encode_batch([]) == []


def test_flat_ids_are_buffers_that_outlive_the_tokenizer() -> None:
    ids, starts = load(sample_files.document(PlainBpe([]))).encode_ids(["abc"])
    assert (ids.format, ids.itemsize, starts.format, starts.itemsize) == ("I", 4, "q", 8)
    tail = ids[1:]
    del ids
    gc.collect()
    assert tail.tobytes() == b"b\0\0\0c\0\0\0"


def test_partial_character_decodes_to_a_replacement(tokenizer: Tokenizer) -> None:
    assert tokenizer.decode([0xE2, 0x82, 97, 0xFF]) == "\ufffda\ufffd"


@pytest.mark.parametrize("token_id", [-1, 5000, 2**32 + 97, 2**70])
def test_id_out_of_range(tokenizer: Tokenizer, token_id: int) -> None:
    with pytest.raises(ValueError, match=f"id {token_id} is not in the vocabulary"):
        tokenizer.decode([97, token_id])
    assert tokenizer.id_to_token(token_id) is None


def test_lone_surrogate(tokenizer: Tokenizer) -> None:
    with pytest.raises(UnicodeEncodeError, match="surrogates not allowed"):
        tokenizer.encode("a\ud800")
    with pytest.raises(UnicodeEncodeError, match="surrogates not allowed"):
        tokenizer.encode_ids(["a", "\udfff"])


@pytest.mark.parametrize(
    ("method", "argument", "message"),
    [
        ("encode", b"a", "must be a str, not bytes"),
        ("encode", None, "must be a str, not NoneType"),
        ("encode_batch", [("a", "b", "c")], "must be a str, not tuple"),
        ("encode_ids", "abc", "not one str"),
        ("add_tokens", "abc", "not one str"),
        ("add_tokens", [1], "must be a string, not int"),
        ("decode", [1.5], "integer"),
        ("decode", None, "not iterable"),
    ],
)
def test_wrong_type(tokenizer: Tokenizer, method: str, argument: object, message: str) -> None:
    with pytest.raises(TypeError, match=message):
        getattr(tokenizer, method)(argument)


def test_zero_threads(tokenizer: Tokenizer) -> None:
    with pytest.raises(ValueError, match="threads must be at least 1"):
        tokenizer.encode_ids(["a"], threads=0)
