"""How the server sends pages, lists, files and errors."""
