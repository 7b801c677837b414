"""Witnesses, proofs and keys."""
