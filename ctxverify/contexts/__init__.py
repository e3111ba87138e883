"""Immutable labelled examples, read from users' arrays or sampled."""
