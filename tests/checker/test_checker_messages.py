"""Messages name values briefly, and identify the predictor, task or query."""

import hashlib
from fractions import Fraction

import pytest
from certificate_builders import make_certificate, make_context, make_local_context, make_predictor

from ctxverify import checker


def hash_text(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (None, "null"),
        (True, "true"),
        (0.5, "0.5"),
        (Fraction(-1, 3), "-1/3"),
        (1 - 10**40, "-" + "9" * 40),
        (-(10**40), "a long number"),
        (Fraction(1, 10**5000), "a long number"),
        ("\x1b", '"\\u001b"'),
        ("a" * 40, f'"{"a" * 40}"'),
        ("a" * 41, f'"{"a" * 40}..."'),
        ([1, 2], "a list of length 2"),
        ({}, "an object"),
        ((), "a Python tuple"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_quote_is_short_ascii(value, expected):
    assert checker.quote(value) == expected


@pytest.mark.parametrize(("n", "summary"), [(16, str([1] * 16)), (17, "[17 values]")])
def test_task_is_shown_in_full_up_to_16_entries(n, summary):
    message = checker.check(make_certificate("task-fits", make_context("bp", [], [], n), task=[1] * n)).message
    canonical_form = f'["bp",[{",".join("1" * n)}]]'
    assert message.endswith(f". Task: {summary}, sha256 {hash_text(canonical_form)}")


@pytest.mark.parametrize(("n", "summary"), [(16, str([1, 0, -1] + [0] * 13)), (17, "2 nonzero of 17 entries")])
def test_query_is_identified_by_its_nonzero_entries(n, summary):
    query = make_context("bp", [{"2": -1, "1": 0, "0": 1}], [0], n)
    tasks = [[-1] + [1] * (n - 1), [1] * n]
    message = checker.check(
        make_certificate("task-open", make_context("bp", [], [], n), query=query, tasks=tasks)
    ).message
    canonical_form = f'["bp",{n},[0,2],["1","-1"]]'
    assert message.endswith(f". Query: {summary}, sha256 {hash_text(canonical_form)}")


def test_local_query_is_identified_by_support_and_table():
    context, query = make_local_context([], [], [], 2), make_local_context([[1]], ["01"], [0], 2)
    message = checker.check(make_certificate("task-open", context, query=query, tasks=[[0, 0], [0, 1]])).message
    assert message.endswith('. Query: support [1], table "01", sha256 ' + hash_text('["local",2,[1],["01"]]'))


@pytest.mark.parametrize(("count", "summary"), [(8, "weights {[0]: 1, [1]: 1,"), (9, "9 nonzero weights")])
def test_local_predictor_is_shown_in_full_up_to_8_weights(count, summary):
    predictor = make_predictor("local", [[[bit], 1] for bit in reversed(range(count))])
    certificate = make_certificate("consistent", make_local_context([], [], [], count), predictor=predictor)
    assert f". Predictor: local, {summary}" in checker.check(certificate).message
