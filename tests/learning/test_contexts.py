import pickle
from collections import Counter

import numpy as np
import oracles
import pytest

import ctxverify as cv


@pytest.mark.parametrize(
    "y", [[1, 0], [1, -1], [True, False], ["TRUE", "false"], [1.0, -1.0], ["+1", "-1"], [[1], [0]]]
)
def test_label_conventions(y):
    assert cv.HalfspaceContext([[1], [-1]], y, "bp").y.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("x", "y", "family", "message"),
    [
        ([[1, 0], [0, 2]], [0, 1], "bp", "row 1, column 1 .*2 is not -1, 0 or 1"),
        ([[1, 0], [0.5, 0]], [0, 1], "ld", "row 1, column 0 .*0.5 is not"),
        ([[1, 0], [0]], [0, 1], "bp", "row 1 .*1 entries, but 2"),
        ([[1, np.nan]], [0], "affine", "row 0, column 1 .*not a finite number"),
        ([[1]], [0, 1], "bp", "1 examples, but y has 2"),
        ([[1]] * 3, [0, 1, -1], "bp", "row 2 .*both 0 and -1"),
        ([[1]], [2], "bp", "2 is no label"),
        ([[1]], [1], None, "no family"),
        (np.zeros((2, 2, 2)), [1, 1], "bp", "3 axes"),
    ],
)
def test_invalid_input_is_located(x, y, family, message):
    with pytest.raises(cv.InputError, match=message):
        cv.HalfspaceContext(x, y, family)


def test_context_copies_its_arrays():
    x, y = np.array([[1, -1]], dtype=np.int8), np.array([1], dtype=np.int8)
    fit = cv.learn(cv.HalfspaceContext(x, y, "bp"))
    x[:], y[:] = 0, 0
    assert fit.certificate.to_json()["context"] == {"family": "bp", "n": 2, "x": [[1, -1]], "y": [1]}
    assert pickle.loads(pickle.dumps(fit)).certificate.to_json() == fit.certificate.to_json()


@pytest.mark.parametrize(
    ("family", "n", "r"), [("bp", 6, 6), ("bp", 6, 2), ("ld", 40, 3), ("ld", 3, 0), ("bp", 500, 33)]
)
def test_sampled_inputs_and_labels(family, n, r):
    episode = cv.sample_episode(family, n, 50, r, seed=1)
    for part in (episode.context, episode.query):
        assert set(np.count_nonzero(part.x, axis=1)) == {r}
        assert part.y.tolist() == [oracles.compute_task_label(family, row, episode.task) for row in part.x.tolist()]
    assert cv.sample_episode(family, n, 50, r, seed=1).context == episode.context
    assert (cv.sample_episode(family, n, 50, r, eta=1, seed=1).context.y != episode.context.y).all()


def test_supports_are_uniform():
    counts = Counter(map(tuple, cv.sample_episode("local", 5, 10_000, 2, seed=0).context.supports))
    assert len(counts) == 10
    assert all(880 < count < 1120 for count in counts.values())
