"""Writes a model as a folder that onnxruntime-genai runs."""
