"""What would break the users of an earlier release."""
