"""AutoTokenizer gives the same results on either library. Each runs in a process of its own."""

import importlib.util
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from real_files import from_hub
from under_transformers import MODELS

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("transformers"), reason="no transformers"
)


def test_every_observation_is_the_same(tmp_path):
    for model in MODELS:
        from_hub(model)
    flags = ["--all"] if os.environ.get("SPOKE_ALL_TEXT") else []
    script, backends = Path(__file__).with_name("under_transformers.py"), ("ours", "theirs")
    runs = [
        subprocess.Popen([sys.executable, script, name, tmp_path / name, *flags])
        for name in backends
    ]
    assert [run.wait() for run in runs] == [0, 0]
    found, expected = (pickle.loads((tmp_path / name).read_bytes()) for name in backends)
    assert found.pop("backends") == {"spoke_tokenizers"}
    assert expected.pop("backends") == {"tokenizers"}
    assert found.keys() == expected.keys()
    assert [key for key in expected if found[key] != expected[key]] == []
