"""What builds the generated files. Needs the checkout and its Node tools; not installed."""
