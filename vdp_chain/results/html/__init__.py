"""Renders results as web pages."""
