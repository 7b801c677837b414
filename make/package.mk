.PHONY: wheel

wheel: setup
	$(BIN)/python -m hatchling build --target wheel
