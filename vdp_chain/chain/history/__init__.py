"""What the contracts have logged: read from a node or a server, checked, and kept."""
