"""Terms and formulas, and the operations on them that need no hypotheses."""
