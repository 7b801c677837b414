"""From counts of noisy answers to estimates, and their published forms. Pure."""
