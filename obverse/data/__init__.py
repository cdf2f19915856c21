"""Pinned public sources, and the reading and checking of users' tables."""
