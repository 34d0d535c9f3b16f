"""The spoke-tokenizers command."""
