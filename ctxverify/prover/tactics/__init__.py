"""A tactic takes a goal and the context of its hypotheses, and yields steps. `search.py` lists and schedules them.

A step is sound if every counterexample to its goal gives a counterexample to one of its subgoals.
"""
