"""The exceptions of this package."""


class TokenizerFileError(ValueError):
    """A tokenizer file cannot be loaded. The message names the file and the cause."""


class UnsupportedFeatureError(TokenizerFileError):
    """A tokenizer file asks for something that this package does not do."""
