"""What PyPI refuses at upload, after the rules of its server, warehouse."""
