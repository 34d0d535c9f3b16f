"""Turns prompts, images and sound into the inputs of a generator."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from .._errors import require_type
from ..media.senses import Senses
from ..text.vocabulary import TokenizerStream
from .ids import as_ids
from .media import Audios, Images
from .tensors import NamedTensors, Tensor


class MultiModalProcessor:
    """`Model.create_multimodal_processor` makes one."""

    def __init__(self, senses: Senses) -> None:
        self._senses, self._vocabulary = senses, senses.model.vocabulary

    def __call__(
        self,
        prompt: str | Sequence[str],
        images: Images | None = None,
        audios: Audios | None = None,
    ) -> NamedTensors:
        """The prompts mark a place for each file, in order. For Whisper, each has one recording."""
        if images is not None:
            require_type(images, Images, "images")
        if audios is not None:
            require_type(audios, Audios, "audios")
        items: dict[str, Sequence[object]] = {
            "images": images._items if images else [],
            "audio": audios._items if audios else [],
        }
        texts, arrays = self._senses.prepare(items)
        prompts = self._senses.expand([prompt] if isinstance(prompt, str) else prompt, texts)
        inputs = NamedTensors()
        rows = [self._vocabulary.encode(each) for each in prompts]
        inputs["input_ids"] = Tensor._padded(rows, self._senses.model.pad_id)
        for name, array in arrays.items():
            inputs[name] = array
        return inputs

    def decode(self, tokens: ArrayLike) -> str:
        return self._vocabulary.spell(as_ids(tokens)).decode(errors="replace")

    def create_stream(self) -> TokenizerStream:
        return TokenizerStream(self._vocabulary)
