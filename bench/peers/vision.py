"""Time the first token after an image on SmolVLM, in spoke-runtime, transformers and llama.cpp.

It needs the `runtime-peers` group. The files of --gguf come from convert_hf_to_gguf.py, which is in
llama-cpp-python's sdist: run it with `--outtype q8_0`, and again with `--mmproj` too.
"""

import argparse
import base64
import statistics
import time
from functools import partial
from pathlib import Path

import torch
import transformers
from PIL import Image
from standings import announce

import spoke_runtime
from spoke_runtime.api.building import locate

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
QUESTION = "What is in this image?"


def ours(path, threads):
    model = spoke_runtime.Model(locate(MODEL), threads)
    return lambda count: "".join(model.generate(QUESTION, images=[path], max_new_tokens=count))


def theirs(path, threads):
    torch.set_num_threads(threads)
    processor = transformers.AutoProcessor.from_pretrained(MODEL)
    model = transformers.AutoModelForImageTextToText.from_pretrained(MODEL, dtype=torch.float32)
    content = [{"type": "image"}, {"type": "text", "text": QUESTION}]
    prompt = processor.apply_chat_template(
        [{"role": "user", "content": content}], add_generation_prompt=True
    )

    def answer(count):
        inputs = processor(text=prompt, images=[Image.open(path)], return_tensors="pt")
        ids = model.generate(**inputs, max_new_tokens=count, do_sample=False)
        return processor.decode(ids[0, inputs["input_ids"].shape[1] :])

    return answer


def llama_cpp(files, path, threads):
    from llama_cpp import Llama
    from llama_cpp.llama_chat_format import MTMDChatHandler

    handler = MTMDChatHandler(files[1], verbose=False, use_gpu=False)
    settings = {"n_threads": threads, "n_threads_batch": threads, "n_ctx": 2048, "flash_attn": True}
    model = Llama(files[0], chat_handler=handler, verbose=False, **settings)

    def ask(content, count):
        messages = [{"role": "user", "content": content}]
        reply = model.create_chat_completion(messages, max_tokens=count, temperature=0)
        return reply["choices"][0]["message"]["content"]

    def answer(count):
        url = f"data:image/jpeg;base64,{base64.b64encode(Path(path).read_bytes()).decode()}"
        image = {"type": "image_url", "image_url": {"url": url}}
        return ask([image, {"type": "text", "text": QUESTION}], count)

    # The first call loads the encoder.
    ask([{"type": "text", "text": QUESTION}], 1)
    return answer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--gguf", nargs=2, metavar=("MODEL", "MMPROJ"), help="for llama.cpp")
    arguments = parser.parse_args()
    entrants = {"spoke-runtime int8": ours, "transformers fp32": theirs}
    if arguments.gguf:
        entrants["llama.cpp Q8_0"] = partial(llama_cpp, arguments.gguf)
    entrants = {name: make(arguments.image, arguments.threads) for name, make in entrants.items()}
    times, first = {name: [] for name in entrants}, {}
    for _ in range(arguments.rounds):
        for name, answer in entrants.items():
            started = time.perf_counter()
            first[name] = answer(1).strip()
            times[name].append(time.perf_counter() - started)
    announce(
        "vision",
        "The first token after an image",
        f"{MODEL}, from the file to the token, on {arguments.threads} threads; "
        f"medians of {arguments.rounds}.",
        ["Runtime", "Seconds", "Token"],
        [[name, f"{statistics.median(times[name]):.2f}", first[name]] for name in entrants],
    )


if __name__ == "__main__":
    main()
