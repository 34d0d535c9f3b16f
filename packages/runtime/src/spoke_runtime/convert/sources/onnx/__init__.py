"""Recognizes the graphs of onnxruntime-genai's builder, and lowers them to the core's entries."""
