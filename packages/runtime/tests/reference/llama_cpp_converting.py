"""Runs the converter in llama.cpp's sources on a checkpoint, and leaves its tokenizer out."""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    sources, checkpoint, out = map(Path, sys.argv[1:])
    sys.path[:0] = str(sources), str(sources / "gguf-py")
    from conversion.base import TextModel

    start = TextModel.__init__

    def start_without_tokenizer(model, *arguments, **options):
        start(model, *arguments, **options)
        model.set_vocab = lambda: model.gguf_writer.add_tokenizer_model("none")

    TextModel.__init__ = start_without_tokenizer
    sys.argv = ["convert", str(checkpoint), "--outfile", str(out), "--outtype", "f32"]
    runpy.run_path(str(sources / "convert_hf_to_gguf.py"), run_name="__main__")
