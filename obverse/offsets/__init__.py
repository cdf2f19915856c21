"""Counterfactuals as offsets in embedding space."""
