"""Sends a command's transactions so that no failure or interruption makes it pay twice.

A transaction is written down before it is broadcast. Its nonce is then kept for it until the chain
shows what used that nonce, so of all the transactions signed for one step only one can be mined.

The relayer has a journal of its own, but signs, prices and follows its transactions with
transactions.py and transaction_status.py.
"""
