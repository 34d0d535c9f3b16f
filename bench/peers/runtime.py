"""Compare spoke-runtime with llama.cpp and onnxruntime-genai: speed, memory, load and quality.

It needs Linux, a C compiler, and a Python with spoke-runtime and the `runtime-peers` group.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from pydoc_data.topics import topics

import huggingface_hub
import numpy as np
from runtime_peer import PROMPT, STEPS
from standings import announce

import spoke_runtime
from spoke_tokenizers import Tokenizer

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1] / "packages/runtime/tests/reference"))
from gguf_writing import quantize_gguf, write_gguf  # noqa: E402

OURS, LLAMA, ONNX = "spoke-runtime", "llama.cpp", "onnxruntime-genai"
# Each of our precisions, and the peers that it has to beat.
RIVALS = {
    (OURS, "int4"): [(LLAMA, "Q4_0"), (ONNX, "int4")],
    (OURS, "imported"): [(ONNX, "int4")],
    (OURS, "int8"): [(LLAMA, "Q8_0")],
}
EXPORTED = ONNX, "exported"
EXACT = OURS, "fp32"
SPEEDS = {"prefill": "Prefill", "decode": "Decode", "long": "After 2,048", "batch": "Batch of 8"}


def output_of(*command, cpus=None):
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        env={**os.environ, "ORT_DISABLE_TELEMETRY": "1", "OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=cpus and (lambda: os.sched_setaffinity(0, cpus)),
        check=False,
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def convert(source, folder, runtime, precision):
    out = folder / f"{runtime}-{precision}"
    if out.exists():
        return out
    if precision == "imported":
        spoke_runtime.build(convert(source, folder, ONNX, "int4"), out)
    elif precision == "exported":
        spoke_runtime.export(source, out, "int4")
    elif runtime == OURS:
        spoke_runtime.build(source, out, precision)
    elif runtime == LLAMA:
        quantize_gguf(write_gguf(source, folder / "F16.gguf"), out, precision)
    else:
        builder = [sys.executable, "-m", "onnxruntime_genai.models.builder", "-e", "cpu"]
        places = ["-i", source, "-o", out, "-c", folder / "cache"]
        output_of(*builder, *places, "-p", precision, "--extra_options", "hf_token=false")
    return out


def megabytes(path):
    files = [path] if path.is_file() else [*path.glob("*.bin"), *path.glob("*.data")]
    return sum(file.stat().st_size for file in files) / 1e6


def log_probabilities(logits):
    logits = logits - logits.max(axis=1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))


def ceilings(program, cpus, config):
    """Return the most tokens a second, for prefill and for decode at 4 and at 8 bits."""
    width, heads = config["hidden_size"], config["num_attention_heads"]
    attention = width * (2 + 2 * config["num_key_value_heads"] / heads)
    layers = config["num_hidden_layers"] * width * (attention + 3 * config["intermediate_size"])
    output = width * config["vocab_size"]
    # A float product takes as long as four 8-bit ones.
    products = layers + 4 * config["num_hidden_layers"] * width * PROMPT
    found = {}
    # Decode reads the layers, the output's 4-bit draft, and some tiles of the output itself.
    for precision, bits, tiles in ("int4", 4.5, 64), ("int8", 8.5, 384):
        read = (layers * bits + output * 4.5 + tiles * 16 * width * 8.5) / 8
        command = [program, str(read / len(cpus) / 1e6)]
        running = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in cpus]
        speeds = np.sum(
            [list(map(float, each.communicate()[0].split())) for each in running], axis=0
        )
        found[precision] = {"decode": speeds[0] / read, "prefill": speeds[1] / products}
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a Llama")
    parser.add_argument("--rounds", type=int, default=5, help="samples for each cell")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the converted models")
    parser.add_argument(
        "--skip",
        action="append",
        default=[],
        choices=["long", "batch", "logits", "int8", "imported"],
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        compare(arguments, folder)


def compare(arguments, folder):
    patterns = ["*.json", "*.safetensors", "*.txt"]
    source = Path(huggingface_hub.snapshot_download(arguments.model, allow_patterns=patterns))
    config = json.loads((source / "config.json").read_bytes())
    rivals = {ours: peers for ours, peers in RIVALS.items() if ours[1] not in arguments.skip}
    entrants = list({each: None for ours, peers in rivals.items() for each in (ours, *peers)})
    judged = [] if "logits" in arguments.skip else [EXACT, EXPORTED]
    models = {each: convert(source, folder, *each) for each in (*entrants, *judged)}
    text = "".join(topics[name] for name in sorted(topics))[:20_000]
    ids = np.array(Tokenizer.from_file(source / "tokenizer.json").encode(text).ids, np.int32)
    np.save(folder / "ids.npy", ids)
    output_of("cc", "-O3", "-march=native", HERE / "ceiling.c", "-o", folder / "ceiling")
    cpus = sorted(os.sched_getaffinity(0))

    def measure(entrant, threads, job):
        command = [HERE / "runtime_peer.py", entrant[0], models[entrant], threads]
        printed = output_of(sys.executable, *command, folder / "ids.npy", job, cpus=cpus[:threads])
        print(*entrant, threads, printed.strip(), file=sys.stderr)
        return json.loads(printed)

    def predictions(entrant):
        measure(entrant, 2, "logits")
        return log_probabilities(np.load(folder / "logits.npy"))

    samples = defaultdict(list)
    for turn in range(arguments.rounds):
        for threads in 1, 2:
            for precision, most in ceilings(folder / "ceiling", cpus[:threads], config).items():
                for figure, value in most.items():
                    samples[("ceiling", precision), threads, figure].append(value)
            jobs = ["speed", *["batch"] * (threads == 2), *["long"] * (turn == 0)]
            for job in (job for job in jobs if job not in arguments.skip):
                for entrant in entrants[:: -1 if turn % 2 else 1]:
                    for figure, value in measure(entrant, threads, job).items():
                        samples[entrant, threads, figure].append(value)

    quality = defaultdict(lambda: math.nan)
    if "logits" not in arguments.skip:
        exact = predictions(EXACT)
        for entrant in *entrants, EXPORTED:
            quality[entrant] = (np.exp(exact) * (exact - predictions(entrant))).sum(axis=1).mean()
    report(arguments, rivals, models, samples, quality)


def report(arguments, rivals, models, samples, quality):
    def median(entrant, threads, figure):
        return statistics.median(samples[entrant, threads, figure] or [math.nan])

    def cell(form, value):
        return " / ".join(format(value(n), form) for n in (1, 2) if not math.isnan(value(n))) or "–"

    def figures(entrant):
        return [
            *(
                cell(".0f", lambda n, figure=figure: median(entrant, n, figure))
                for figure in SPEEDS
            ),
            cell("+.1f", lambda n: median(entrant, n, "top_p")),
            f"{median(entrant, 2, 'load'):.2f}".replace("nan", "–"),
            f"{megabytes(models[entrant]):.0f}",
            f"{median(entrant, 2, 'memory'):.0f}".replace("nan", "–"),
            f"{quality[entrant]:.4f}",
        ]

    def ratios(ours, others, form):
        def ratio(figure):
            return lambda n: median(ours, n, figure) / max(median(x, n, figure) for x in others)

        return [*(cell(form, ratio(figure)) for figure in SPEEDS), *[""] * 5]

    rows = []
    for ours, peers in rivals.items():
        rows += [[" ".join(entrant), *figures(entrant)] for entrant in (ours, *peers)]
        rows.append([f"{ours[1]} over the faster peer", *ratios(ours, peers, ".2f")])
        if ours[1] != "imported":
            rows.append(
                [f"{ours[1]}, of the ceiling", *ratios(ours, [("ceiling", ours[1])], ".0%")]
            )
    if EXPORTED in models:
        rows.append([" ".join(EXPORTED), *figures(EXPORTED)])
    name = arguments.model.rpartition("/")[2]
    announce(
        f"runtime-{name}",
        f"Runtimes on {name}",
        f"Tokens a second on 1 / 2 threads, the median of {arguments.rounds}. Prefill has {PROMPT} "
        f"tokens and decode {STEPS}. KL is against fp32, on 1,020 tokens.",
        ["Runtime", *SPEEDS.values(), "Top-p, %", "Load, s", "Weights, MB", "Peak, MB", "KL"],
        rows,
    )


if __name__ == "__main__":
    main()
