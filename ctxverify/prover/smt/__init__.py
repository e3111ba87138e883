"""The z3 back end: instances of laws, their polynomial encoding, and the worker process."""
