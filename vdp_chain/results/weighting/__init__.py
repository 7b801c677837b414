"""Weights a survey's estimates to the known counts of a population."""
