"""The studies' solver, which fits the logistic regressions of all seeds and folds together."""
