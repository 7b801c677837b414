"""A survey's results as typed objects, from which every output is made."""
