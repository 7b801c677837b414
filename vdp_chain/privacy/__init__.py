"""Mechanisms, their exact epsilon, and the estimators that invert them. Pure."""
