"""The studies' tables, figures and page."""
