"""These tests set no time limit, so that they pass on a slow machine. A work limit ends a search that regresses."""

import pytest

from ctxverify.prover.budget import limit_work


@pytest.fixture(autouse=True)
def limit_total_work():
    with limit_work(5_000_000):
        yield
