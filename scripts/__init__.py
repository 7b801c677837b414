"""The scripts that `brownie run` takes."""
