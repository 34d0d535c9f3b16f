"""Cross-build scikit-build-core projects with zig."""
