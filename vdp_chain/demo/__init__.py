"""A whole survey on a local chain, with every party played in turn."""
