.PHONY: screenshots

# The README's picture. It needs Chromium, and a test contract that Brownie compiles.
screenshots: contracts
	$(BIN)/python -m tools.health_page
