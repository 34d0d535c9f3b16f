"""Has onnxruntime-genai's builder write folders, and onnxruntime-genai run them."""

import importlib
import os
import sys
from pathlib import Path

import numpy as np
import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
og = pytest.importorskip("onnxruntime_genai")
IS_OLD = og.__version__.startswith("0.12.")


def write(source, out, precision, *options):
    """Options are spelled as in the current version."""
    sys.path.append(str(Path(og.__file__).with_name("models")))
    builder, out = importlib.import_module("builder"), Path(out)
    out.mkdir(parents=True)
    places = None, str(source), str(out), precision, "cpu", str(out / "cache")
    if IS_OLD:
        spelled = [each if each.startswith("use_") else f"int4_{each}" for each in options]
        settings = builder.parse_extra_options(["hf_token=false", *spelled], "cpu")
    else:
        settings = builder.parse_extra_options(*places, ["hf_token=false", *options])
    builder.create_model(*places, **settings)
    return out


def logits(folder, ids, prefill):
    """Run a prompt, and then each other token alone, on the cache."""
    model = og.Model(str(folder))
    params = og.GeneratorParams(model)
    params.set_search_options(max_length=len(ids) + 1)
    generator, rows = og.Generator(model, params), []
    for step in ids[:prefill], *([id] for id in ids[prefill:]):
        generator.append_tokens(np.array(step, np.int32))
        rows.append(generator.get_output("logits")[0])
    return np.concatenate(rows).astype(np.float32)
