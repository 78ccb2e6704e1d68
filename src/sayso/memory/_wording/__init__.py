"""Read what a user's words say, with word lists and two small linear models."""
