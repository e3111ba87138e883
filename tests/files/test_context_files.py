"""NPZ and JSON contexts, batches, and what `write_context` saves."""

from fractions import Fraction

import numpy as np
import pytest

import ctxverify as cv

X, Y = [[1, 0], [-1, 1]], [1, 0]
LOCAL = {"family": "local", "n_bits": 3, "supports": [[2, 0], []], "tables": ["0100", "1"], "y": [0, 1]}


@pytest.mark.parametrize(
    ("name", "content", "family"),
    [
        ("a.npz", {"x": X, "y": Y}, "bp"),
        ("a.npz", {"X": np.float32(X), "Y": [[1.0], [-1.0]], "family": "bp"}, None),
        ("a.npz", {"x": X, "y": [True, False], "config": np.array({"lr": 1})}, "BP"),
        ("a.json", {"family": "bp", "x": X, "y": Y}, None),
        ("a.JSON", {"x": [{"0": 1.0}, {"1": "1", "0": -1}], "Y": [True, False]}, "bp"),
    ],
)
def test_halfspace_context_is_read(saved, name, content, family):
    context = cv.read_context(saved(content, name), family)
    assert (context.family, context.x.tolist(), context.y.tolist()) == ("bp", X, Y)


def test_local_context_is_read(saved):
    context = cv.read_context(saved(LOCAL | {"n_bits": 3.0}, "a.json"))
    assert (context.n_bits, context.supports, context.tables) == (3, [[2, 0], []], ["0100", "1"])


def test_certificate_is_read_as_its_context(tmp_path):
    cv.learn(cv.HalfspaceContext(X, Y, "ld")).certificate.save(tmp_path / "fit.json")
    assert cv.read_context(tmp_path / "fit.json") == cv.HalfspaceContext(X, Y, "ld")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", {"family": "ld", "x": X, "y": Y}, "says family 'ld', but 'bp' was given"),
        ("a.json", {"inputs": X, "y": Y}, "with x, y; this has .*inputs"),
        ("a.json", {"x": X, "y": [1]}, "2 examples, but y has 1"),
        ("a.json", {"x": [[1, 0], [1]], "y": Y}, "row 1"),
        ("a.json", '{"x": [[1, NaN]], "y": [1]}', "row 0, column 1"),
        ("a.json", '{"x": [[1]],\n "y": [1],}', "line 2, column 1[01]"),
        ("a.json", '{"x": [[1]], "y": [1], "y": [0]}', "repeated"),
        ("a.json", {"x": X, "y": Y, "Y": Y}, "letter case"),
        ("a.json", [], "no episodes"),
        ("a.json", [{"x": [1, 0], "y": 1}], "no episode of this batch"),
        ("a.npz", {"x": [X], "y": [Y]}, "a batch of 1 episodes"),
        ("a.npz", {"x": [[1, 5]], "y": [1]}, "row 0, column 1"),
        ("a.npz", {"x": np.array(X, dtype=object), "y": Y}, "pickled"),
        ("a.npz", {"x": np.array(X, dtype=complex), "y": Y}, "real numbers"),
        ("a.npz", b"PK\x03\x04 cut off", "not a usable numpy file"),
        ("a.npy", X, "with x, y"),
        ("a.feather", b"", "save it as CSV"),
    ],
)
def test_invalid_file_is_refused(saved, name, content, message):
    with pytest.raises(cv.InputError, match=f"{name}.*{message}"):
        cv.read_context(saved(content, name), "bp")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tables": ["0100", "11"]}, "example 1: a table on 0 bits has 1"),
        ({"supports": [[2, 2], []]}, "example 0: bit 2 is repeated"),
        ({"supports": [[3, 0], []]}, "example 0: 3 is not one of the 3 bits"),
    ],
)
def test_invalid_local_example_is_located(saved, change, message):
    with pytest.raises(cv.InputError, match=message):
        cv.read_context(saved(LOCAL | change, "a.json"))


BAD = [[1, 0], [7, 1]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.npz", {"x": [X, BAD, X], "y": [Y] * 3}),
        ("a.json", {"x": [X, BAD, X], "y": [Y] * 3}),
        ("a.json", [{"x": x, "y": Y} for x in (X, BAD, X)]),
    ],
)
def test_invalid_episode_does_not_affect_the_others(saved, name, content):
    first, bad, last = cv.read_episodes(saved(content, name), "bp")
    assert first.x.tolist() == last.x.tolist() == X
    assert bad.status == "error" and "row 1, column 0" in bad.message


@pytest.mark.parametrize("suffix", ["csv", "tsv", "npz", "json"])
@pytest.mark.parametrize(
    "context",
    [
        cv.HalfspaceContext(X, Y, "ld"),
        cv.HalfspaceContext([], [], "bp", n=2),
        cv.HalfspaceContext([[], []], Y, "bp"),
        cv.HalfspaceContext(np.float32([[0.1, 1e30], [-3, 1e-30]]), Y, "affine"),
        cv.HalfspaceContext([[2**60 + 1, 5e-324]], [1], "affine"),
        cv.HalfspaceContext([[2**60 + 1, 300]], [1], "affine"),
    ],
    ids=["ld", "no rows", "no columns", "float32", "extremes", "int64"],
)
def test_written_context_round_trips(tmp_path, suffix, context):
    path = tmp_path / f"a.{suffix}"
    if suffix == "npz" and context.x.dtype == object:
        with pytest.raises(cv.InputError, match="exactly"):
            cv.write_context(context, path)
    else:
        cv.write_context(context, path)
        assert cv.read_context(path, context.family) == context


def test_mixed_batch_round_trips(tmp_path):
    batch = [cv.HalfspaceContext([[Fraction(1, 3)]], [1], "affine"), cv.LocalContext(2, [[1]], ["01"], [0])]
    cv.write_context(batch, tmp_path / "a.json")
    assert cv.read_episodes(tmp_path / "a.json") == batch
