"""Measure what drafting tokens from the prompt gains on an edit, and costs on other answers."""

import argparse
import colorsys
import inspect
import statistics
import time

from standings import announce

import spoke_runtime as og
from spoke_runtime.api.building import locate

CODE = inspect.getsource(colorsys.rgb_to_hsv)
# Each question, and how its answer begins. A small model would otherwise explain and not edit.
TASKS = {
    "Editing code": (
        f"Rename the function to `to_hsv` in this code:\n```python\n{CODE}```",
        "```python\ndef to_hsv(",
    ),
    "A story": ("Write a short story about a lighthouse keeper.", ""),
    "An explanation": ("Explain why the sky is blue.", ""),
}
STEPS = 200


def started(model, prompt, **options):
    params = og.GeneratorParams(model)
    params.set_search_options(do_sample=False, max_new_tokens=STEPS, **options)
    generator = og.Generator(model, params)
    generator.append_tokens(prompt)
    return generator


def race(model, prompt):
    """Take steps in turn, so that the machine's drift cancels. Return tokens a second."""
    generators = started(model, prompt, prompt_lookup_num_tokens=0), started(model, prompt)
    seconds, steps = [0.0, 0.0], 0
    while not generators[0].is_done():
        for index in (0, 1) if steps % 2 else (1, 0):
            before = time.perf_counter()
            generators[index].generate_next_token()
            seconds[index] += time.perf_counter() - before
        steps += 1
    if steps < STEPS / 10:
        raise SystemExit("the answer is too short to time")
    if generators[0].get_sequence(0).tolist() != generators[1].get_sequence(0).tolist():
        raise SystemExit("drafting changed the text")
    return [steps / each for each in seconds]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    model = og.Model(locate(arguments.model, "int4"), threads=2)
    tokenizer, rows = og.Tokenizer(model), []
    for name, (question, opening) in TASKS.items():
        prompt = tokenizer.encode(
            tokenizer.apply_chat_template([{"role": "user", "content": question}]) + opening
        )
        races = [race(model, prompt) for _ in range(arguments.rounds)]
        plain, drafting = map(statistics.median, zip(*races, strict=True))
        ratio = statistics.median(second / first for first, second in races)
        rows.append([name, f"{plain:.0f}", f"{drafting:.0f}", f"{ratio:.2f}"])
    announce(
        "runtime-drafts",
        "Drafts from the prompt",
        f"{arguments.model} at int4 on 2 threads, up to {STEPS} tokens; "
        f"medians of {arguments.rounds}.",
        ["Task", "Plain, tokens/s", "With drafts", "Ratio"],
        rows,
    )


if __name__ == "__main__":
    main()
