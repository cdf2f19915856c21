"""Curing a Hugging Face classifier by fine-tuning it. It needs torch."""
