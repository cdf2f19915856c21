"""Frozen sentence encoders and their cache."""
