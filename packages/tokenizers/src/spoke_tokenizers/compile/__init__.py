"""Lowers a tokenizer's components to the program that the core runs."""
