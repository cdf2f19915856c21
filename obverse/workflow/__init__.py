"""A user's whole jobs, from input files to output files. The commands call these."""
