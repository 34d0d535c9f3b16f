"""Text generation on a CPU, with the API of onnxruntime-genai 0.12."""

__version__ = "0.1.0"
