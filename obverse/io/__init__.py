"""Reading and writing users' tables, and checking what is in them."""
