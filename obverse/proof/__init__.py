"""The proof that a model is fit for release. The commands and the champion share it."""
