"""The server's routes, with one module for each subject."""
