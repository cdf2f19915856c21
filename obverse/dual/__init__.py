"""Sentence predictors, and the rule that joins one for originals with one for counterfactuals."""
