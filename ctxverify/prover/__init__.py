"""Proves or refutes sympy relations over real and integer symbols. `api.py` is the entry point.

Terms may be undefined at a point, and formulas follow Kleene's three-valued logic. Every module uses one notion:

    A goal is *valid* if there is no point at which all its hypotheses are true and its conclusion is false.

A rewrite may therefore enlarge the domain of a term (x/x to 1), but never change a value. `translation.py` records the
definedness conditions of the input before any rewrite, and `decision.py` proves them as well as the claim.

In the order of a call:

- `problem.py` and `translation.py` validate the sympy input and translate it to the terms of `symbolic/`.
- `decision.py` alternates between the two searches that follow.
- `witnesses.py`, `sequences.py` and `counterexamples.py` search for a counterexample, using `numerics/`.
- `search.py` searches for a proof, by applying `tactics/` to the goals of `goals.py`.
- `context.py` proves the tactics' side conditions, by intervals and by `smt/` with the laws of `laws.py`.
"""
