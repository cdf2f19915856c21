"""The typed form of the studies in `params.yaml`."""
