"""Studies: the options of the command line, written down in a file."""
