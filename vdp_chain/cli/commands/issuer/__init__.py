"""The `vdp issuer` commands."""
