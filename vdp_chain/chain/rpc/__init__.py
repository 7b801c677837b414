"""JSON-RPC to a node, and all that differs between one provider and the next."""
