"""A loaded model, which generators, engines and tokenizers share."""

import errno
import functools
import mmap
import operator
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _folder, _limits
from ._config import Config
from ._errors import ModelError, naming
from ._log import log_pass
from ._vocabulary import Vocabulary

if TYPE_CHECKING:
    from ._guidance import GrammarCompiler

_MOST_THREADS = 1024
# The interpreter, its modules and the activations. The weights are mapped, so they can be evicted.
_PROCESS_BYTES = 60_000_000


class Model:
    """Maps a folder from `spoke-runtime build`. Threads may share it, and then take turns.

    `threads` defaults to the number of CPUs that this process may use.
    """

    def __init__(self, folder: str | os.PathLike[str] | Config, threads: int | None = None) -> None:
        config = folder if isinstance(folder, Config) else Config(folder)
        self._threads = _limits.usable_cpus() if threads is None else operator.index(threads)
        if not 1 <= self._threads <= _MOST_THREADS:
            raise ValueError(f"threads must be from 1 to {_MOST_THREADS}, not {threads}")
        self._folder, self._card, self._search = config._folder, config._card, config._search
        path = self._folder / _folder.WEIGHTS
        if not path.is_file():
            raise ModelError(f"{path} is missing: build the model again")
        with naming(path, OSError):
            self._native = _core.Model(_mapped(path), self._threads)
        self._end_ids = [id for id in self._card.eos_token_ids if 0 <= id < self.vocab_size]
        self._memory = _limits.usable_memory()

    @property
    def type(self) -> str:
        return self._card.type

    @property
    def device_type(self) -> str:
        return "CPU"

    @property
    def context_length(self) -> int:
        return self._native.context_length

    @property
    def vocab_size(self) -> int:
        """The number of logits, which can exceed that of the tokenizer's tokens."""
        return self._native.vocabulary_size

    @property
    def threads(self) -> int:
        return self._threads

    @property
    def kernels(self) -> str:
        """The instruction set in use, as in "avx512+vnni"."""
        return self._native.kernels

    def generate(
        self, prompt: str | Sequence[Mapping[str, Any]], *, raw: bool = False, **options: Any
    ) -> Iterator[str]:
        """Stream the answer to a prompt, as `spoke_runtime.generate` does."""
        from ._answers import generate

        return generate(prompt, self, raw=raw, **options)

    @functools.cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._folder / _folder.TOKENIZER, self.vocab_size)

    @functools.cached_property
    def _grammars(self) -> "GrammarCompiler":
        from ._guidance import GrammarCompiler

        return GrammarCompiler(self._vocabulary, self._end_ids)

    def _forward(
        self,
        caches: list[_core.Sequence],
        ids: list[int],
        counts: list[int],
        logits: NDArray[np.float32],
        rows: list[int],
    ) -> None:
        packed = np.array(ids, np.int32)
        self._native.forward(caches, packed, counts, logits, rows)
        log_pass(packed, logits)

    def _step_size(self, cached: int, wanted: int) -> int:
        """Past the trained length of dynamic RoPE, only single tokens have one right result."""
        return min(wanted, max(self._native.fixed_rope_length - cached, 1))

    def _has_room(self, tokens: int) -> bool:
        return tokens * self._native.cache_bytes_per_token + _PROCESS_BYTES <= self._memory

    def _require_room(self, tokens: int) -> None:
        """Linux and macOS grant memory that they lack, and end the process when it is used."""
        if not self._has_room(tokens):
            needed = tokens * self._native.cache_bytes_per_token
            raise MemoryError(
                f"there is too little memory for the KV cache of {tokens} tokens: it takes "
                f"{needed / 1e6:.1f} MB, the program {_PROCESS_BYTES / 1e6:.0f} MB, and this "
                f"machine or container has {self._memory / 1e6:.0f} MB"
            )


def _mapped(path: Path) -> NDArray[np.uint8]:
    with path.open("rb") as file:
        try:
            return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
        except OSError as error:
            if error.errno != errno.ENOMEM:
                raise
            size = f"{path.stat().st_size / 1e6:.1f} MB"
            raise MemoryError(f"there is too little memory to map the {size} of {path}") from error
