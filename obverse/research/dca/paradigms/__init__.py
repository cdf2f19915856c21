"""The generator's training targets: sentences with words swapped through WordNet."""
