"""HTTP: parse, call one party, show."""
