"""The public classes, with the names of onnxruntime-genai."""
