"""`certify_many`, and directories of certificates."""

import numpy as np
import pytest

import ctxverify as cv

CONTEXTS = cv.episodes([[[1, 0], [0, 1]], [[1, 0], [1, 0]], [[1, 0], [0, 7]]], [[1, 0]] * 3, family="bp")


def read_certificates(directory):
    return {path.name: path.read_text() for path in directory.glob("*.json")}


@pytest.mark.parametrize(
    "predictors",
    [[[1, -1]] * 3, np.float32([[1, -1]] * 3), [1, -1], np.array([1, -1]), cv.HalfspacePredictor([1, -1], "bp")],
)
def test_predictors_are_rows_or_shared(predictors):
    first, second, third = cv.certify_many(CONTEXTS, predictors)
    assert (first.errors, second.errors, third.status) == ([], [1], "error")


def test_fits_serve_as_predictors():
    audits = cv.certify_many(CONTEXTS, cv.learn_many(CONTEXTS))
    assert [audit.status for audit in audits] == ["consistent", "error", "error"]
    assert "unrealizable" in audits[1].message


def test_invalid_arguments_are_refused(tmp_path):
    with pytest.raises(cv.InputError, match="3 contexts, but 2 predictors"):
        cv.certify_many(CONTEXTS, [[1, -1]] * 2)
    with pytest.raises(cv.InputError, match="as_json"):
        cv.certify_many(CONTEXTS, [1, -1], resume=tmp_path)
    with pytest.raises(cv.InputError, match=r"results\[0\]"):
        cv.save_certificates(CONTEXTS, tmp_path)


def test_streamed_certificates_equal_saved_certificates(tmp_path):
    fits = cv.learn_many(CONTEXTS, output_directory=tmp_path / "streamed")
    paths = cv.save_certificates(fits, tmp_path / "saved")
    assert [path and path.name for path in paths] == ["episode-00000.json", "episode-00001.json", None]
    assert read_certificates(tmp_path / "streamed") == read_certificates(tmp_path / "saved")
    assert [cv.check(path, context=context).valid for path, context in zip(paths[:2], CONTEXTS, strict=False)] == [
        True,
        True,
    ]


def test_json_results_name_their_certificates(tmp_path):
    results = cv.certify_many(CONTEXTS, [1, -1], output_directory=tmp_path, as_json=True)
    expected = cv.certify(CONTEXTS[1], [1, -1]).to_json() | {"certificate": str(tmp_path / "episode-00001.json")}
    assert results[1:] == [expected, CONTEXTS[2].to_json()]


@pytest.mark.parametrize("is_streaming", [False, True])
def test_directory_refuses_another_batch(tmp_path, is_streaming):
    def save_audits(weights):
        if is_streaming:
            cv.certify_many(CONTEXTS, weights, output_directory=tmp_path)
        else:
            cv.save_certificates(cv.certify_many(CONTEXTS, weights), tmp_path)

    save_audits(np.array([1, -1]))
    expected = read_certificates(tmp_path)
    save_audits(np.array([1, -1]))
    with pytest.raises(cv.InputError, match="another batch"):
        save_audits(np.array([2, -1]))
    assert read_certificates(tmp_path) == expected and len(expected) == 2
