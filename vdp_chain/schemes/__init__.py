"""How each protocol gets from a holder's answers to results. A version's row names its scheme."""
