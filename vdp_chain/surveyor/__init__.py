"""The party that opens, funds and closes surveys."""
