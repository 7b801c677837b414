# Brownie pins a Hypothesis that is too old for Schemathesis, so that has its own environment.
SCHEMATHESIS := build/schemathesis
SCHEMATHESIS_READY := $(SCHEMATHESIS)/.installed

# For example: make fuzz FUZZ_SEED=7 FUZZ_SCALE=100
FUZZ_SEED ?= 1
FUZZ_SCALE ?= 30

.PHONY: fuzz

$(SCHEMATHESIS_READY): tools/schemathesis.lock | $(PYTHON_READY)
	$(BIN)/python -m venv --clear --without-pip $(SCHEMATHESIS)
	$(BIN)/python -m pip --python $(SCHEMATHESIS) install --quiet --no-compile --no-deps --requirement $<
	touch $@

# `make test` runs tests/fuzz too, with seed 0 and at scale 1.
test-python: $(SCHEMATHESIS_READY)

fuzz: contracts $(SCHEMATHESIS_READY)
	FUZZ_SEED=$(FUZZ_SEED) FUZZ_SCALE=$(FUZZ_SCALE) $(BIN)/pytest -p no:pytest-brownie tests/fuzz
