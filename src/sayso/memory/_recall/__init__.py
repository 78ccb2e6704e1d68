"""Find the stored corrections that bear on a prompt."""
