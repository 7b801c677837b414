.PHONY: slither solhint mutate-contracts

lint: slither solhint

# Not from Brownie's build, which lacks the files that hold nothing but an import. The second run
# fails on a suppression that does nothing, unless it is OpenZeppelin's.
slither: setup
	mkdir -p build
	$(BIN)/python -m tools.solidity > build/solc-input.json
	$(BIN)/slither build/solc-input.json
	! $(BIN)/slither build/solc-input.json --warn-unused-ignores 2>&1 | grep 'Unused slither-disable' | grep -v node_modules/

# --disc stops it from asking the registry for a newer version.
solhint: setup
	node_modules/.bin/solhint --disc --noPoster --max-warnings 0 'contracts/**/*.sol'

# For some of the mutants: make mutate-contracts ARGS=Payments
mutate-contracts: setup
	$(BIN)/python -m tools.mutation.contracts $(ARGS)
