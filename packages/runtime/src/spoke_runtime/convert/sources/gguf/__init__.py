"""Reads a GGUF file as a `Source`, in the terms of a Hugging Face checkpoint."""
