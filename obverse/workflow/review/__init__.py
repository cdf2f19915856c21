"""What is behind the page of `obverse review`: the user's decisions, and the model that follows."""
