"""MLflow: logging runs, the model registry and its champion."""
