"""What a user's words mean for later: whether they last, of what kind they are, and what they replace."""
