"""Reads a roster of people, as spreadsheets and people save one."""
