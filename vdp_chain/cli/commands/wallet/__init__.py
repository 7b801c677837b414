"""The `vdp wallet` commands."""
