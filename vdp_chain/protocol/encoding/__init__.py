"""How each protocol spells surveys, statements and responses."""
