"""A survey's questions, from what a surveyor writes to the words that the circuit takes."""
