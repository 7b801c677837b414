"""Writes results as files for spreadsheets and statistics packages."""
