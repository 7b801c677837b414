"""How protocol 1 spells surveys and responses in field elements."""
