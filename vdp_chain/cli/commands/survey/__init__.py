"""The `vdp survey` commands."""
