"""Each module reads one family of files into `Parts`, and some write them."""
