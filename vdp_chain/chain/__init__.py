"""Node access, contract bindings and sending transactions."""
