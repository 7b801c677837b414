"""The test vectors that hold the browser wallet and Python to the same results."""
