"""Protocol 3's words, public signals and statement."""
