"""The parts of a tokenizer, with their settings, their JSON and their steps."""
