"""Compare spoke-runtime's Whisper with faster-whisper, both at int8: speed, memory and errors.

It needs Linux, the `runtime-peers` group, and the recordings of Debian's pocketsphinx-testdata.
"""

import argparse
import json
import os
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

RECORDINGS = Path("/usr/share/pocketsphinx/test/data")
OURS, PEER = "spoke-runtime", "faster-whisper"
NUMBERS = dict(enumerate("two three four five six seven eight nine ten".split(), 2))


def clips():
    """Return each recording with its transcript."""
    found = {}
    for listing in RECORDINGS / "librivox/transcription", RECORDINGS / "cards/cards.transcription":
        for text, name in re.findall(r"<s>(.*)</s> \((.*)\)", listing.read_text()):
            found[listing.with_name(f"{name}.wav")] = text
    return found


def words(text):
    text = re.sub(r"\d+", lambda found: f" {NUMBERS.get(int(found[0]), found[0])} ", text.lower())
    return " ".join("mister" if each == "mr" else each for each in re.findall(r"[\w']+", text))


def write_long(path, minutes):
    """Join the clips in seeded orders, with pauses. Return the transcript."""
    import numpy as np
    import soundfile

    random, listed, texts = np.random.default_rng(0), list(clips().items()), []
    with soundfile.SoundFile(path, "w", 16000, 1) as file:
        while file.frames < minutes * 60 * 16000:
            for index in random.permutation(len(listed)):
                file.write(soundfile.read(listed[index][0])[0])
                file.write(random.standard_normal(8000) / 2000)
                texts.append(listed[index][1])
    return " ".join(texts)


def measure(runtime, model, threads, beams, *files):
    """In a process of its own: print the seconds, the peak memory and the texts."""
    if runtime == OURS:
        import spoke_runtime

        loaded = spoke_runtime.Model(model, int(threads))

        def hear(file):
            return loaded.transcribe(file, language="en", num_beams=int(beams))
    else:
        # ctranslate2 imports these if it can, though it does not use them here.
        sys.modules.update(torch=None, transformers=None)
        import faster_whisper

        loaded = faster_whisper.WhisperModel(model, compute_type="int8", cpu_threads=int(threads))

        def hear(file):
            options = {"beam_size": int(beams), "condition_on_previous_text": False}
            return loaded.transcribe(file, language="en", **options)[0]

    list(hear(str(next(iter(clips())))))
    started = time.perf_counter()
    texts = [" ".join(segment.text for segment in hear(file)) for file in files]
    seconds = time.perf_counter() - started
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    print(json.dumps({"seconds": seconds, "memory": peak, "texts": texts}))


def convert(name, folder):
    import huggingface_hub

    import spoke_runtime

    source = huggingface_hub.snapshot_download(
        name, allow_patterns=["*.json", "*.safetensors", "*.txt"]
    )
    models = {each: folder / f"{Path(name).name}-{each}" for each in (OURS, PEER)}
    spoke_runtime.build(source, models[OURS])
    if not models[PEER].exists():
        from ctranslate2.converters import TransformersConverter

        TransformersConverter(source, copy_files=["tokenizer.json"]).convert(
            models[PEER], quantization="int8"
        )
    return models


def compare(arguments, folder):
    import jiwer
    from runtime import output_of
    from standings import announce

    long = folder / "long.wav"
    inputs = {
        "10 clips": clips(),
        f"{arguments.minutes} minutes": {long: write_long(long, arguments.minutes)},
    }
    cpus, rows = sorted(os.sched_getaffinity(0)), []
    for name in arguments.models:
        models = convert(name, folder)
        for label, given in inputs.items():
            for threads in arguments.threads:
                runs = defaultdict(list)
                for turn in range(arguments.rounds):
                    for runtime in (OURS, PEER)[:: -1 if turn % 2 else 1]:
                        settings = runtime, models[runtime], threads, arguments.beams, *given
                        printed = output_of(
                            sys.executable, __file__, "--measure", *settings, cpus=cpus[:threads]
                        )
                        runs[runtime].append(json.loads(printed))
                seconds, memory = (
                    [statistics.median(run[key] for run in runs[each]) for each in (OURS, PEER)]
                    for key in ("seconds", "memory")
                )
                truth = words(" ".join(given.values()))
                errors = [
                    jiwer.wer(truth, words(" ".join(runs[each][0]["texts"])))
                    for each in (OURS, PEER)
                ]
                cells = "{:.2f} / {:.2f}".format(*seconds), f"{seconds[1] / seconds[0]:.2f}"
                cells += "{:.0f} / {:.0f}".format(*memory), "{:.1%} / {:.1%}".format(*errors)
                rows.append([Path(name).name, label, str(threads), *cells])
                print(*rows[-1], file=sys.stderr)
    announce(
        "whisper",
        "Whisper beside faster-whisper",
        f"Ours / theirs at int8, with {arguments.beams} beams, each in a new process; "
        f"medians of {arguments.rounds}.",
        ["Model", "Audio", "Threads", "Seconds", "Times as fast", "Peak, MB", "Word errors"],
        rows,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--models", nargs="+", default=["openai/whisper-tiny", "openai/whisper-base"]
    )
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--beams", type=int, default=1)
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the converted models")
    parser.add_argument("--measure", nargs="+", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure(*arguments.measure)
        return
    with tempfile.TemporaryDirectory() as scratch:
        compare(arguments, arguments.keep or Path(scratch))


if __name__ == "__main__":
    main()
