"""The result of encoding: its tokens, their places, truncation and padding."""
