"""Protocol 1's contracts."""
