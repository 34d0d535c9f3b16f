from collections.abc import Iterable, Sequence
from typing import Final, SupportsIndex

ID_LIMIT: Final[int]
SPLIT_NONE: Final[int]
SPLIT_GPT2: Final[int]
ADDED_SINGLE_WORD: Final[int]
ADDED_LSTRIP: Final[int]
ADDED_RSTRIP: Final[int]
ADDED_NORMALIZED: Final[int]
ADDED_SPECIAL: Final[int]

def active_isa() -> str: ...
def supported_isas() -> list[str]: ...

class Tokenizer:
    def __init__(
        self,
        token_bytes: bytes,
        token_offsets: bytes,
        byte_ids: bytes,
        merges: bytes,
        split: int,
        add_prefix_space: bool,
    ) -> None: ...
    def with_added_tokens(self, rows: Sequence[tuple[str, bytes, int, int]], /) -> Tokenizer: ...
    def encode(self, text: str, /) -> memoryview: ...
    def encode_batch(
        self, texts: tuple[str, ...], threads: int, /
    ) -> tuple[memoryview, memoryview]: ...
    def decode(self, ids: Iterable[SupportsIndex], skip_special_tokens: bool, /) -> str: ...
    def segment(self, text: str, /) -> list[tuple[str, bool]]: ...
    def reset_cache(self) -> None: ...
