.PHONY: package-files check-package-files wheel

generate: package-files
checks: check-package-files

package-files: setup
	$(BIN)/python -m tools.package_files

# After the other check, which has then compiled the circuit.
check-package-files: check-generated
	$(BIN)/python -m tools.package_files --check

wheel: setup
	$(BIN)/python -m hatchling build --target wheel
