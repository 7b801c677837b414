"""The `vdp` command: parse, call one party, show."""
