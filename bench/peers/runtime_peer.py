"""Measure one runtime on one model, in a process of its own. It prints its figures as JSON.

Arguments: the runtime, its model, the threads, a file of token ids, and the jobs to do.
"""

import ctypes
import importlib
import json
import os
import sys
import time
from pathlib import Path

import numpy as np

PROMPT, LONG_PROMPT, STEPS, FEW_STEPS, BATCH = 512, 2048, 128, 48, 8
# As in llama.cpp's and onnxruntime-genai's own benchmarks, each context is only as long as needed.
CONTEXTS = {
    "speed": PROMPT + STEPS,
    "long": LONG_PROMPT + STEPS,
    "batch": BATCH * 256,
    "logits": 1024,
}


class GenAi:
    """onnxruntime-genai. spoke-runtime has the same API."""

    module = "onnxruntime_genai"

    def __init__(self):
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        self.api = importlib.import_module(self.module)

    def load(self, path, threads, job):
        config = self.api.Config(path)
        options = {"session_options": {"intra_op_num_threads": threads}}
        config.overlay(json.dumps({"model": {"decoder": options}}))
        self.model = self.api.Model(config)
        self.tokenizer = self.api.Tokenizer(self.model)

    def parameters(self, length, **options):
        parameters = self.api.GeneratorParams(self.model)
        parameters.set_search_options(max_length=length, min_length=length, **options)
        return parameters

    def start(self, prompts, steps, **options):
        """Read the prompts. Return a call that gives each its next token."""
        parameters = self.parameters(
            prompts.shape[1] + steps + 2, batch_size=len(prompts), **options
        )
        generator = self.api.Generator(self.model, parameters)
        generator.append_tokens(prompts)
        generator.generate_next_token()
        return generator.generate_next_token

    def logits(self, ids):
        generator = self.api.Generator(self.model, self.parameters(len(ids) + 1))
        generator.append_tokens(ids)
        return generator.get_output("logits")[0]


class Spoke(GenAi):
    module = "spoke_runtime"

    def load(self, path, threads, job):
        self.model = self.api.Model(path, threads=threads)
        self.tokenizer = self.api.Tokenizer(self.model)

    def parameters(self, length, **options):
        # A greedy text soon repeats itself, and drafts would then be most of the speed.
        return super().parameters(length, prompt_lookup_num_tokens=0, **options)

    def start(self, prompts, steps, **options):
        if len(prompts) == 1:
            return super().start(prompts, steps, **options)
        engine = self.api.Engine(self.model)
        requests = []
        for prompt in prompts:
            requests.append(self.api.Request(self.parameters(len(prompt) + steps + 8)))
            requests[-1].add_tokens(prompt)
            engine.add_request(requests[-1])

        def step():
            for request in requests:
                while not request.has_unseen_tokens():
                    engine.step()
                request.get_unseen_token()

        step()
        return step

    def logits(self, ids):
        generator = self.api.Generator(self.model, self.parameters(len(ids) + 1))
        rows = []
        for index in range(len(ids)):
            generator.append_tokens(ids[index : index + 1])
            rows.append(generator.get_logits().ravel().copy())
        return np.stack(rows)


class LlamaCpp:
    def __init__(self):
        self.api = api = importlib.import_module("llama_cpp.llama_cpp")
        self.silence = api.llama_log_callback(lambda *_: None)
        api.llama_log_set(self.silence, None)
        api.llama_backend_init()

    def load(self, path, threads, job):
        api = self.api
        model = api.llama_model_load_from_file(path.encode(), api.llama_model_default_params())
        options = api.llama_context_default_params()
        options.n_ctx = CONTEXTS[job]
        options.n_seq_max = BATCH if job == "batch" else 1
        options.n_threads = options.n_threads_batch = threads
        self.context = api.llama_init_from_model(model, options)
        self.vocabulary = api.llama_vocab_n_tokens(api.llama_model_get_vocab(model))
        self.batch = api.llama_batch_init(LONG_PROMPT, 0, 1)

    def run(self, prompts, position, wanted=1):
        """Return the logits after each prompt's last `wanted` tokens."""
        batch, length = self.batch, prompts.shape[1]
        batch.n_tokens = prompts.size
        for index, token in enumerate(prompts.ravel().tolist()):
            batch.token[index], batch.pos[index] = token, position + index % length
            batch.n_seq_id[index], batch.seq_id[index][0] = 1, index // length
            batch.logits[index] = index % length >= length - wanted
        if self.api.llama_decode(self.context, batch):
            raise RuntimeError("llama_decode failed")
        count = len(prompts) * wanted * self.vocabulary
        address = ctypes.addressof(self.api.llama_get_logits(self.context).contents)
        floats = (ctypes.c_float * count).from_address(address)
        return np.frombuffer(floats, np.float32).reshape(-1, self.vocabulary)

    def start(self, prompts, steps):
        self.api.llama_memory_clear(self.api.llama_get_memory(self.context), False)
        tokens, position = self.run(prompts, 0).argmax(axis=1), prompts.shape[1]

        def step():
            nonlocal tokens, position
            tokens, position = self.run(tokens[:, None], position).argmax(axis=1), position + 1

        return step

    def logits(self, ids):
        return self.run(ids[None], 0, len(ids))


def seconds(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def rate(step, steps):
    return steps / sum(seconds(step) for _ in range(steps))


def speed(runtime, ids):
    runtime.start(ids[None, :32], 1)
    figures = {
        "prefill": PROMPT / seconds(lambda: runtime.start(ids[None, :PROMPT], 1)),
        "decode": rate(runtime.start(ids[None, :1], STEPS), STEPS),
    }
    status = Path("/proc/self/status").read_text()
    figures["memory"] = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    if isinstance(runtime, GenAi):
        greedy = runtime.start(ids[None, :8], STEPS)
        top_p = runtime.start(
            ids[None, :8], STEPS, do_sample=True, top_k=0, top_p=0.9, random_seed=0
        )
        times = np.array([(seconds(greedy), seconds(top_p)) for _ in range(STEPS)])
        figures["top_p"] = 100 * (float(np.median(times[:, 1] / times[:, 0])) - 1)
    return figures


def main():
    name, path, threads, ids_file, job = sys.argv[1:]
    ids = np.load(ids_file)
    runtime = {"spoke-runtime": Spoke, "onnxruntime-genai": GenAi, "llama.cpp": LlamaCpp}[name]()
    load = seconds(lambda: runtime.load(path, int(threads), job))
    if job == "speed":
        figures = {"load": load, **speed(runtime, ids)}
    elif job == "long":
        figures = {"long": rate(runtime.start(ids[None, :LONG_PROMPT], FEW_STEPS), FEW_STEPS)}
    elif job == "batch":
        prompts = ids[: BATCH * 16].reshape(BATCH, -1)
        figures = {"batch": BATCH * rate(runtime.start(prompts, FEW_STEPS), FEW_STEPS)}
    else:
        np.save(Path(ids_file).with_name("logits.npy"), runtime.logits(ids[:1020]))
        figures = {}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
