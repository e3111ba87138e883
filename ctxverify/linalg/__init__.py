"""Exact rationals, vectors and matrices, their products, and linear systems."""
