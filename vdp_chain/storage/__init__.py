"""Files, encryption at rest and databases."""
