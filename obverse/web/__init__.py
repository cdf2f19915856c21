"""The page of `obverse review`: its server, and its static files."""
