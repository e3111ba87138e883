"""Exact linear programming: feasibility, the simplex method and least absolute deviations."""
