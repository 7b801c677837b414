"""The field, hashes, signatures and the status tree, as the circuit computes them. Pure."""
