"""What a call does, from its tool and its arguments."""
