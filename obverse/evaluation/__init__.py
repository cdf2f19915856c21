"""Accuracy, intervals and paired tests; the quality of generated vectors and text."""
