"""CI runs no benchmark, so a renamed function would otherwise break one unnoticed."""

from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_each_listed_benchmark_has_a_main_function(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    for name in import_module("benchmarks.__main__").NAMES:
        assert callable(import_module(f"benchmarks.{name}").main)
