"""Counterfactuals as offsets in embedding space, and the solver that trains on them."""
