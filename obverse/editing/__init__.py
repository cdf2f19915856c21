"""Writing counterfactuals: the drafters, and the critic that chooses among their drafts."""
