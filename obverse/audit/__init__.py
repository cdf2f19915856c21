"""Finding the words and columns that predict a label without causing it."""
