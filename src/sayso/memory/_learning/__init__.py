"""Decide what in a user's words lasts, and what it supersedes."""
