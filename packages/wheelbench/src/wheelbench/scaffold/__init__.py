"""The files that set another project up."""
