# The browser wallet's tools. The package ships its built files, so `make demo` needs none of this.
BROWSER_READY := browser/node_modules/.installed

.PHONY: browser-lint browser-test browser-generate

$(BROWSER_READY): browser/package.json browser/package-lock.json
	cd browser && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	touch $@

lint: browser-lint
browser-lint: $(BROWSER_READY)
	cd browser && npm run --silent lint

# The tests of pages use its axe-core.
test-python: $(BROWSER_READY)

# Fails if a built file is stale, or if the TypeScript disagrees with the test vectors.
checks: browser-test
browser-test: $(BROWSER_READY)
	cd browser && npm run --silent test

generate: browser-generate
browser-generate: setup $(BROWSER_READY)
	$(BIN)/python -m tools.vectors.files
	cd browser && npm run --silent build
