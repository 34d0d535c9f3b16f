"""All that the commands do, as Python calls. The commands are a thin layer over these."""
