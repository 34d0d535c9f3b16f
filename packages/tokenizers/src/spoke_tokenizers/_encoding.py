"""The result of encoding one text."""

from ._vocabulary import Vocabulary


class Encoding:
    """What `Tokenizer.encode` returns. Each property is computed when it is read."""

    __slots__ = ("_ids", "_text", "_vocabulary")

    def __init__(self, ids: memoryview, text: str, vocabulary: Vocabulary) -> None:
        self._ids = ids
        self._text = text
        self._vocabulary = vocabulary

    @property
    def ids(self) -> list[int]:
        return self._ids.tolist()

    @property
    def tokens(self) -> list[str]:
        return self._vocabulary.spell(self._text)

    def __len__(self) -> int:
        return len(self._ids)

    def __repr__(self) -> str:
        return f"Encoding(num_tokens={len(self)})"
