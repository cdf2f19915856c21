"""The classifier that users train, save and serve."""
