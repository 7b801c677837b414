"""The rules of batches, mixes and their gas, which relayers follow and others plan for."""
