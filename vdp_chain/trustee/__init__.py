"""A trustee: it accepts sealed surveys, shares each one's totals once, and erases its key."""
