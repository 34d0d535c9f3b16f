"""The formats of lexicons. Each module parses a line, and makes entries of the parsed lines."""
