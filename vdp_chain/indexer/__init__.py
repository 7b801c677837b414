"""Turns the contracts' events into counts and results."""
