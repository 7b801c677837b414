"""Runs the `vdp` command, for `python -m vdp_chain`."""

from vdp_chain.cli.main import main

main()
