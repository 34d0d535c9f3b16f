"""One tokenizer, shared by threads and by forked processes."""

import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from plain_bpe import PlainBpe
from sample_files import CORPUS

from spoke_tokenizers import Tokenizer


def test_threads_encode_reset_and_add_at_once(tokenizer: Tokenizer, plain: PlainBpe) -> None:
    expected = plain.encode(CORPUS)
    size = tokenizer.get_vocab_size()

    def work(number: int) -> None:
        assert tokenizer.add_tokens([f"<{number}>"]) == 1
        assert tokenizer.encode_ids([CORPUS] * 50)[0].tolist() == expected * 50
        tokenizer.reset_cache()
        assert tokenizer.decode(expected * 10) == CORPUS * 10

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(work, range(60)))
    added = {tokenizer.token_to_id(f"<{number}>") for number in range(60)}
    assert added == set(range(size, size + 60))


def test_batch_releases_the_gil(tokenizer: Tokenizer) -> None:
    texts = [CORPUS] * 2000
    go = threading.Event()
    ran = threading.Event()

    def bystander() -> None:
        go.wait()
        ran.set()

    # With this interval the other thread runs only if this one lets go of the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread = threading.Thread(target=bystander)
        thread.start()
        go.set()
        for _ in range(200):
            tokenizer.encode_ids(texts, threads=1)
            if ran.is_set():
                break
        assert ran.is_set()
    finally:
        sys.setswitchinterval(interval)
    thread.join()


def works_after_fork(function) -> bool:
    child = multiprocessing.get_context("fork").Process(target=function, daemon=True)
    child.start()
    child.join(timeout=60)
    return child.exitcode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_forked_child_encodes_on_threads(tokenizer: Tokenizer, plain: PlainBpe) -> None:
    with ThreadPoolExecutor() as pool:
        pool.submit(int).result()
        if not works_after_fork(lambda: threading.Thread().start()):
            pytest.skip("no thread can start after a fork here, as under qemu-user")
    texts = [CORPUS] * 1000
    expected = plain.encode(CORPUS) * 1000

    def use() -> None:
        assert tokenizer.encode_ids(texts, threads=2)[0].tolist() == expected
        assert tokenizer.add_tokens([f"<{tokenizer.get_vocab_size()}>"]) == 1

    use()
    assert works_after_fork(use)
    use()


@pytest.mark.parametrize("threads", [1, 3])
def test_long_texts_of_any_width_give_the_ids_of_one_call(tokenizer, threads) -> None:
    long = [(CORPUS + wide) * (600_000 // len(CORPUS)) for wide in ("", "é", "語\n語", " 😀 a")]
    texts = ["", *long, "", "語" * 40_000 + CORPUS * 20 + "語" * 40_000, ""]
    ids, starts = tokenizer.encode_ids(texts, threads)
    for index, text in enumerate(texts):
        assert ids[starts[index] : starts[index + 1]].tolist() == tokenizer.encode(text).ids


def test_a_late_surrogate_is_placed_in_the_whole_text_and_ends_the_threads(tokenizer) -> None:
    text = "some words " * 100_000
    with pytest.raises(UnicodeEncodeError) as caught:
        tokenizer.encode_ids([text, text + "\ud800" + text], threads=2)
    assert caught.value.start == len(text)
    assert tokenizer.decode(tokenizer.encode_ids([text], threads=2)[0]) == text
