"""Store what a user says, and let it supersede what it replaces."""
