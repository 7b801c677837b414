"""What builds and measures the project. Needs the checkout and its Node tools; not installed."""
