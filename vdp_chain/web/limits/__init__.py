"""Limits on what clients may send, hold open and have the server do."""
