"""Measurements of speed. No test depends on them."""
