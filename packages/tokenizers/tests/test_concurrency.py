"""One tokenizer, shared by threads and by forked processes."""

import multiprocessing
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from plain_bpe import PlainBpe
from sample_files import CORPUS

from spoke_tokenizers import Regex, Tokenizer, normalizers
from spoke_tokenizers._threads import thread_limit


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


def test_each_call_sees_one_state_of_a_tokenizer_that_is_being_edited(tokenizer, plain):
    step = normalizers.Replace(Regex("e+"), "e")
    tokenizer.normalizer = normalizers.Sequence([step])
    text, done = "the wheel", threading.Event()
    allowed = [plain.encode(each) for each in ("the whel", "tha whal")]
    shared = tokenizer.encode(text)

    def edit():
        for number in range(200):
            step.content = "ea"[number % 2]
            tokenizer.model.fuse_unk = bool(number % 3)
            tokenizer.add_tokens([f"<{number}>"])
        done.set()

    def read():
        while not done.is_set():
            first, second = tokenizer.encode_batch([text, text])
            assert first.ids == second.ids
            assert first.ids in allowed
            assert len(first.offsets) == len(first.tokens) == len(first.ids)
            assert tokenizer.decode(shared.ids) == "".join(shared.tokens).replace("Ġ", " ")

    with ThreadPoolExecutor(4) as pool:
        for job in [pool.submit(each) for each in (read, read, edit, read)]:
            job.result()
    assert tokenizer.encode(text).ids == allowed[1]


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
def test_the_gil_stays_off():
    assert not sys._is_gil_enabled()


@pytest.mark.parametrize(("value", "is_off"), [("False", True), ("0", True), ("yes", False)])
def test_tokenizers_parallelism_limits_the_default(value, is_off, monkeypatch):
    monkeypatch.delenv("TOKENIZERS_PARALLELISM", raising=False)
    usual = thread_limit()
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", value)
    assert (thread_limit(), thread_limit(3)) == (1 if is_off else usual, 3)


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
