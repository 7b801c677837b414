.PHONY: package-files check-package-files wheel

generate: package-files
test: check-package-files

package-files: setup
	$(BIN)/python -m tools.package_files

check-package-files: setup
	$(BIN)/python -m tools.package_files --check

wheel: setup
	$(BIN)/python -m hatchling build --target wheel
