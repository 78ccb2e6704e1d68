"""What an assessment returns, and what is worked out from it."""
