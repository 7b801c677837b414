"""The party that signs credentials and publishes which are valid."""
