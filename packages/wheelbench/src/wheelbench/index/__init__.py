"""Find released wheels: in a file, in a folder, or on the index that the user has set up."""
