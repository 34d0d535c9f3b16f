"""Text generation on a CPU, with the API of onnxruntime-genai 0.12."""

from ._adapters import Adapters
from ._answers import generate
from ._building import build
from ._config import Config
from ._core import supported_isas
from ._engine import Engine
from ._errors import ModelError
from ._generator import Generator
from ._ids import Tensor
from ._installation import get_cmake_dir, get_include, get_library_dir
from ._log import set_log_options
from ._media import Audios, Images
from ._model import Model
from ._params import GeneratorParams
from ._request import Request
from ._tokenizer import Tokenizer
from ._vocabulary import TokenizerStream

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
    "Request",
    "Tensor",
    "Tokenizer",
    "TokenizerStream",
    "build",
    "generate",
    "get_cmake_dir",
    "get_include",
    "get_library_dir",
    "set_log_options",
    "supported_isas",
]
