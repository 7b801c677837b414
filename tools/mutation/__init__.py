"""Runs that damage the circuits or the contracts, a guard at a time, and expect a test to fail."""
