"""Build, verify, test and benchmark Python wheels."""
