"""A whole survey: its file, its wording, its terms on chain, and its JSON."""
