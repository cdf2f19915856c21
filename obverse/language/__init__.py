"""Words, sentences and negation: what Obverse knows of text without a model."""
