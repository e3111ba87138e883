"""Exact search over hidden bits w in {0,1}^N: which tasks fit a sequence of labelled Boolean functions.

This package knows nothing of contexts or families. `functions` defines its input, `selection`, `counts` and `posterior`
are its entry points, and the other modules are the algorithms behind them.
"""
