"""Shows a text's tokens, unknowns and annotations as HTML."""

import importlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .._checks import checked
from .._files import PathLike, write_file
from .._tokenizer import Tokenizer
from . import _html
from ._annotation import Annotation, checked_annotations, label_colors
from ._view import view_of

__all__ = ["Annotation", "EncodingVisualizer"]


class EncodingVisualizer:
    """Shows what a tokenizer makes of a text. A dict of them, by name, is shown side by side.

    `annotation_converter` turns each of a caller's own annotations into an `Annotation`.
    """

    def __init__(
        self,
        tokenizer: Tokenizer | Mapping[str, Tokenizer],
        default_to_notebook: bool = True,
        annotation_converter: Callable[[Any], Annotation] | None = None,
    ) -> None:
        self.tokenizer = tokenizer
        self.default_to_notebook = default_to_notebook
        # As `tokenizers` spells it.
        self.annotation_coverter = annotation_converter
        self._by_name()

    def __call__(
        self,
        text: str,
        annotations: Iterable[Any] | None = None,
        default_to_notebook: bool | None = None,
    ) -> str | None:
        """Display the text in the notebook, or else return it as a whole page."""
        fragment = self._fragment(text, annotations)
        if not (self.default_to_notebook if default_to_notebook is None else default_to_notebook):
            return _html.page(fragment)
        try:
            notebook = importlib.import_module("IPython.display")
        except ImportError as error:
            remedy = "pass default_to_notebook=False for the HTML, or use save()"
            raise ImportError(f"showing in a notebook needs IPython: {remedy}") from error
        notebook.display(notebook.HTML(fragment))
        return None

    def save(self, path: PathLike, text: str, annotations: Iterable[Any] | None = None) -> None:
        """Write the page to a file."""
        write_file(path, _html.page(self._fragment(text, annotations)).encode())

    @staticmethod
    def calculate_label_colors(annotations: Iterable[Annotation]) -> dict[str, str]:
        """Return a CSS colour for each label. The same labels always get the same colours."""
        return label_colors(annotations)

    def _by_name(self) -> dict[str, Tokenizer]:
        given = self.tokenizer if isinstance(self.tokenizer, Mapping) else {"": self.tokenizer}
        if not given:
            raise ValueError("there must be a tokenizer to show")
        return {str(name): checked(each, Tokenizer, "tokenizer") for name, each in given.items()}

    def _fragment(self, text: str, annotations: Iterable[Any] | None) -> str:
        given = () if annotations is None else annotations
        if self.annotation_coverter is not None:
            given = map(self.annotation_coverter, given)
        marked = checked_annotations(given, checked(text, str, "text"))
        views = [view_of(name, each, text, marked) for name, each in self._by_name().items()]
        return _html.fragment(views, self.calculate_label_colors(marked))
