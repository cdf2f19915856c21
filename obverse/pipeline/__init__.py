"""The machinery that runs studies: the DVC graph, projects, MLflow and workers."""
