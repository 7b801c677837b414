"""The commands of `vdp`. Each reads its arguments, calls the Python API, and prints the result."""
