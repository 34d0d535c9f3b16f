"""Cross-build with zig: one toolchain, and an adapter for each backend."""
