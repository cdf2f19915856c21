"""Word substitutions: the lexicon of candidates, and the paradigms drawn from it."""
