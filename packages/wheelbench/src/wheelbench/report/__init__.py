"""Render one result as terminal text, JSON, Markdown or HTML."""
