"""Each study's stages as plain functions: settings and paths in, files out."""
