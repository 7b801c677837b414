"""Plans a survey's cost, precision and privacy before any money is spent."""
