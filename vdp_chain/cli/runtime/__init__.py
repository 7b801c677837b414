"""What every command runs on: its settings, its terminal, its log and its parties."""
