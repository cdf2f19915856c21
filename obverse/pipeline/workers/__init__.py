"""Running the pipeline from a Prefect server, on workers that share only servers."""
