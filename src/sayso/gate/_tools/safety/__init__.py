"""Which calls a repair may make: only those that are positively known to be harmless."""
