"""What is asked of each model's way to read images or sound."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Protocol

from numpy.typing import NDArray

from ..decoding.inputs import Embeddings
from .encoder import Encoder

Arrays = Mapping[str, NDArray[Any]]


class Prepared(NamedTuple):
    """`text` replaces the file's marker in a prompt. Several files' `arrays` can be joined."""

    text: str
    arrays: Arrays


class Tower(Protocol):
    """A frozen dataclass of settings, which model.json holds."""

    # The pattern of a file's place in a prompt.
    marker: ClassVar[str]
    # What marks it in a message's text. Without one, the chat template writes the marker.
    tag: ClassVar[str]
    # The names of its arrays.
    inputs: ClassVar[tuple[str, ...]]

    @property
    def token(self) -> int:
        """The id that its embeddings take the place of."""

    def prepare(self, encoder: Encoder, item: Any, token: str) -> Prepared: ...

    def embed(self, encoder: Encoder, arrays: Arrays) -> list[Embeddings]: ...


def shaped(arrays: Arrays, name: str, *shape: int) -> NDArray[Any]:
    """Return an array as any number of items of this shape."""
    if name not in arrays:
        raise ValueError(f"the input {name!r} is missing")
    if arrays[name].shape[arrays[name].ndim - len(shape) :] != shape:
        raise ValueError(f"{name} must end in the shape {shape}, and has {arrays[name].shape}")
    return arrays[name].reshape(-1, *shape)
