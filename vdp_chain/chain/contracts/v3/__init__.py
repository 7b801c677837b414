"""Protocol 3's contracts."""
