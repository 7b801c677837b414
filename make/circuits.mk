.PHONY: mutate-circuits

# Not in CI: it is long. For a few mutants: make mutate-circuits ARGS="--only Payload"
mutate-circuits: setup
	$(BIN)/python -m tools.mutation.circuits $(ARGS)
