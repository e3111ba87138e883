"""Rigorous evaluation at points and over boxes, and the sample points that guide the search."""
