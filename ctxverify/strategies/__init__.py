"""Hypothesis strategies for the objects of learning theory, and for values that satisfy sympy assumptions.

The public names are listed in `__init__.pyi`. They load on first use, so that only `points` imports sympy and z3.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
