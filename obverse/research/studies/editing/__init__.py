"""The studies that compare the masked editor with other ways to flip a label."""
