"""Reads the constraints that circom writes, and reasons about them without its witness program."""
