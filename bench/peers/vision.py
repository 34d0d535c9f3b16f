"""Time the first token after an image, in spoke-runtime and in transformers, on SmolVLM.

It needs the `runtime-peers` group.
"""

import argparse
import statistics
import time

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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    entrants = {"spoke-runtime int8": ours, "transformers fp32": theirs}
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
