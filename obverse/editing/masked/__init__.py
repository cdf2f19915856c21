"""The masked editor: it masks the words that carry a label, and writes others in."""
