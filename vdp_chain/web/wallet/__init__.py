"""Serves the browser wallet, and gives it a way to the chain."""
