"""The contracts as Python objects. No other package names a contract's functions or events."""
