PYTHON ?= python3
BIN := .venv/bin
PYTHON_READY := .venv/.installed
NODE_READY := node_modules/.installed

# Many tests start `vdp` afresh, which would then compile its modules every time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo lint test test-python test-quick checks contracts test-contracts check-generated check-released system-packages generate repackage

setup: $(PYTHON_READY) $(NODE_READY)

$(PYTHON_READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "vdp-chain needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

$(NODE_READY): package.json package-lock.json
	@node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' || { echo "vdp-chain needs Node 20 or later."; exit 1; }
	npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	touch $@

# For example: make demo ARGS="--respondents 2000"
demo: setup
	@$(BIN)/vdp demo --example health --sealed --respondents 80 $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

PYTEST := $(BIN)/pytest -p no:pytest-brownie --ignore tests/contracts --numprocesses auto --maxprocesses 4 --dist loadfile

# One job is pytest with its workers. The other goes through the checks meanwhile.
test:
	$(MAKE) --no-print-directory --jobs 2 test-python checks

test-python: contracts system-packages
	$(PYTEST) --no-loadscope-reorder

# For use while working. It leaves out the contracts' tests, the browser, and the slow files.
test-quick: contracts
	$(BIN)/ruff check .
	$(PYTEST) -m "not slow"

checks: lint check-generated check-released test-contracts

# Tests deploy these, so whatever runs beside them must find them compiled already.
contracts: setup
	$(BIN)/brownie compile

# Brownie's plugin starts a chain for any run, so only the contracts' tests get it.
test-contracts: contracts
	$(BIN)/pytest tests/contracts --disable-warnings

check-generated: setup
	$(BIN)/python -m tools.generate --check

check-released: contracts
	$(BIN)/python -m tools.released

system-packages: $(PYTHON_READY)
	$(BIN)/python -m tools.system_packages

# A changed circuit needs a new key. PTAU names prepared powers of tau, which saves making them.
generate: setup
	$(BIN)/python -m tools.generate $(if $(PTAU),--ptau $(PTAU))

# After a change to the circuit or the contracts of a protocol that isn't released yet.
repackage: setup
	$(BIN)/python -m tools.repackage $(if $(PTAU),--ptau $(PTAU))

# Targets of one area, and what it adds to those above.
include $(wildcard make/*.mk)
