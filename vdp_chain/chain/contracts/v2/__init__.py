"""Protocol 2's contracts."""
