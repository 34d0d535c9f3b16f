"""Tools for looking at what a tokenizer does."""

from ._annotation import Annotation
from .visualizer import EncodingVisualizer

__all__ = ["Annotation", "EncodingVisualizer"]
