"""Generalisation bounds, and the selection of the tightest that applies."""
