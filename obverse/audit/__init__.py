"""Finding what a classifier leans on, and testing how it behaves. It works with any `Scorer`."""
