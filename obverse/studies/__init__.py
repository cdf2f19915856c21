"""A study's steps as plain functions: settings and paths in, files out."""
