# Hardhat's node, one under Amsterdam's rules, and an old solc. Only tests and the gas benchmark run them.
NODES_READY := tools/nodes/node_modules/.installed

.PHONY: gas

$(NODES_READY): tools/nodes/package.json tools/nodes/package-lock.json
	cd tools/nodes && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	touch $@

test-python test-contracts browser-test: $(NODES_READY)

# Measures gas under both sets of rules, into snapshots/.
gas: setup $(NODES_READY)
	$(BIN)/brownie run gas
