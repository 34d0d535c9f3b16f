"""Build and test wheels with cibuildwheel itself: the release path."""
