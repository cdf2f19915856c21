"""Obverse beside its peers. `make bench` runs them, and docs/speed.md gives their methods."""
