"""Turns the API's objects into lines for a terminal."""
