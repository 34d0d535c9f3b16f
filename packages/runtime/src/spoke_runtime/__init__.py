"""Text from prompts, images and speech, on a CPU, with the API of onnxruntime-genai 0.12."""

from ._core import supported_isas
from ._errors import ModelError
from ._installation import get_cmake_dir, get_include, get_library_dir
from .api.adapters import Adapters
from .api.building import build, export
from .api.config import Config
from .api.engine import Engine
from .api.generator import Generator
from .api.media import Audios, Images
from .api.model import Model
from .api.params import GeneratorParams
from .api.processor import MultiModalProcessor
from .api.request import Request
from .api.shortcuts import generate, transcribe
from .api.tensors import NamedTensors, Tensor
from .api.tokenizer import Tokenizer
from .decoding.log import set_log_options
from .media.transcription import Segment
from .text.vocabulary import TokenizerStream

__version__ = "0.1.0"

__all__ = [
    "Adapters",
    "Audios",
    "Config",
    "Engine",
    "Generator",
    "GeneratorParams",
    "Images",
    "Model",
    "ModelError",
    "MultiModalProcessor",
    "NamedTensors",
    "Request",
    "Segment",
    "Tensor",
    "Tokenizer",
    "TokenizerStream",
    "build",
    "export",
    "generate",
    "get_cmake_dir",
    "get_include",
    "get_library_dir",
    "set_log_options",
    "supported_isas",
    "transcribe",
]
