"""Deploys a protocol's contracts, records where they are, and checks that they can be trusted."""
