"""The page of `obverse review`: the user's decisions, its state, server and static files."""
