"""Turns counts of noisy answers into estimates: by question, by group, and over time."""
