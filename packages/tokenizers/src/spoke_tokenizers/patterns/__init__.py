"""Regular expressions: their syntax, and the two ways to run them."""
