"""Find the corrections in a conversation or a log."""
