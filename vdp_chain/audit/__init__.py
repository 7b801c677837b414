"""Checks a survey again from chain data alone."""
