"""The core as a guest in a process: the GIL, Ctrl-C, idle threads and fork."""

import _thread
import multiprocessing
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import tiny
from generating import answer_alone, finish, started

from spoke_runtime import Model, build

PROMPT, LENGTH = tiny.PROMPT, len(tiny.ANSWER)


@pytest.fixture
def interruptible():
    """A shell's background job, as CI may be, starts with SIGINT ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_from_another_thread_stops_a_long_prompt(tmp_path):
    """That thread can only run if the GIL is free. The whole prompt would take minutes."""
    checkpoint = tiny.write_checkpoint(tmp_path / "source", max_position_embeddings=400_000)
    model = Model(build(checkpoint, tmp_path / "model", "fp32"), threads=2)
    generator, native = started(model, PROMPT, max_new_tokens=LENGTH), model._loaded.native

    class Interrupting:
        def __getattr__(self, name):
            return getattr(native, name)

        def forward(self, *arguments):
            threading.Timer(0.1, _thread.interrupt_main).start()
            native.forward(*arguments)

    model._loaded.native = Interrupting()
    with pytest.raises(KeyboardInterrupt):
        generator.append_tokens([7] * 390_000)
    model._loaded.native = native
    assert finish(generator) == [PROMPT + tiny.ANSWER]


def test_idle_threads_sleep(tiny_folder):
    model = Model(tiny_folder, threads=4)
    assert answer_alone(model, PROMPT, max_new_tokens=LENGTH) == tiny.ANSWER
    time.sleep(0.2)
    before = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - before < 0.05


def test_threads_share_a_model(tiny_folder):
    model = Model(tiny_folder, threads=2)
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda _: answer_alone(model, PROMPT, max_new_tokens=LENGTH), range(8))
    assert list(answers) == [tiny.ANSWER] * 8


def works_after_fork(function):
    child = multiprocessing.get_context("fork").Process(target=function, daemon=True)
    child.start()
    child.join(timeout=60)
    return child.exitcode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_child_starts_threads_of_its_own(tiny_folder):
    model = Model(tiny_folder, threads=2)

    def use():
        assert answer_alone(model, PROMPT, max_new_tokens=LENGTH) == tiny.ANSWER

    use()
    if not works_after_fork(lambda: threading.Thread().start()):
        pytest.skip("no thread can start after a fork here, as under qemu-user")
    assert works_after_fork(use)


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
def test_generating_leaves_the_gil_off(tiny_folder):
    code = "import sys, spoke_runtime as s; list(s.generate('a', sys.argv[1], max_new_tokens=2))"
    code += "; sys.exit(sys._is_gil_enabled())"
    assert subprocess.run([sys.executable, "-c", code, tiny_folder], check=False).returncode == 0
