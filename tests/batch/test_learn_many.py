"""`learn_many`, and the journal that lets it resume."""

import io
import sys

import pytest

import ctxverify as cv
from ctxverify.batch import learning
from ctxverify.batch.hashing import compute_batch_hash
from ctxverify.batch.journal import Journal
from ctxverify.learners.registry import LEARNER_NAMES

REALIZABLE = cv.HalfspaceContext([[1, 0], [0, 1]], [1, 0], "bp")
UNREALIZABLE = cv.HalfspaceContext([[1, 0], [0, 1], [1, 0]], [1, 1, 0], "bp")
AFFINE = cv.HalfspaceContext([[0.1], [0.3]], [1, 0], "affine")


def test_results_and_failures_keep_input_order():
    fits = cv.learn_many(iter([REALIZABLE, "no context", UNREALIZABLE, AFFINE]), "lin")
    assert [fit.status for fit in fits] == ["consistent", "error", "unrealizable", "error"]
    assert fits[2].core == [0, 2] and "hidden bits" in fits[3].message
    assert cv.learn_many([]) == []


@pytest.mark.parametrize("options", [{"jobs": 0}, {"jobs": 1.5}, {"time_limit": -1}, {"learner": "svm"}])
def test_invalid_options_are_refused(options):
    with pytest.raises(cv.InputError):
        cv.learn_many([REALIZABLE], **options)


def test_single_context_is_refused():
    with pytest.raises(cv.InputError, match="list of contexts"):
        cv.learn_many(REALIZABLE)


@pytest.mark.parametrize(
    ("context", "learner", "dtype"),
    [
        *((REALIZABLE.replace(columns=("a", "b")), learner, None) for learner in LEARNER_NAMES),
        (REALIZABLE, "lp", "float32"),
        (cv.to_local(REALIZABLE), "proper", None),
        (AFFINE, "proper", None),
        (cv.HalfspaceContext(REALIZABLE.x, REALIZABLE.y, "conjunction"), "proper", None),
        (cv.HalfspaceContext(REALIZABLE.x, REALIZABLE.y, "disjunction"), "lp", None),
    ],
)
def test_resumed_fits_equal_uninterrupted_fits(tmp_path, monkeypatch, context, learner, dtype):
    contexts, calls = [context, context.append_example(context[0], 0), context[:1]], []

    def learn_until_interrupt(context, **options):
        calls.append(context)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return cv.learn(context, **options)

    expected_fits = [cv.learn(context, learner, dtype=dtype) for context in contexts]
    monkeypatch.setattr(learning, "learn", learn_until_interrupt)
    with pytest.raises(KeyboardInterrupt):
        cv.learn_many(contexts, learner, dtype=dtype, resume=tmp_path)
    resumed_fits = cv.learn_many(contexts, learner, dtype=dtype, resume=tmp_path)
    assert calls[3:] == contexts[2:] and not list(tmp_path.iterdir())
    for fit, expected in zip(resumed_fits, expected_fits, strict=True):
        assert fit.certificate.to_text() == expected.certificate.to_text() and cv.check(fit.certificate).valid
        assert vars(fit) | {"certificate": None} == vars(expected) | {"certificate": None}
        assert fit.to_json() == expected.to_json() and type(fit.predictor) is type(expected.predictor)
        if fit.predictor:
            assert (fit.predictor.columns, fit.predictor.precision) == (context.columns, expected.predictor.precision)


def test_truncated_journal_yields_only_complete_results(tmp_path):
    journal = Journal(tmp_path, "run")
    journal.append_result(0, 1234)
    first = journal.path.stat().st_size
    journal.append_result(1, 5678)
    contents = journal.path.read_bytes()
    for end in range(len(contents)):
        journal.path.write_bytes(contents[:end])
        journal.append_result(2, 9)
        assert journal.read_results() == ({0: 1234, 2: 9} if end >= first else {2: 9})


def test_batch_hash_depends_on_every_input(tmp_path):
    def read_csv(text):
        (tmp_path / "a.csv").write_text(text)
        return cv.read_context(tmp_path / "a.csv", "affine")

    batches = [
        [REALIZABLE],
        [REALIZABLE, REALIZABLE],
        [REALIZABLE[[1, 0]]],
        [cv.HalfspaceContext(REALIZABLE.x, [1, 1], "bp")],
        [cv.HalfspaceContext(REALIZABLE.x, REALIZABLE.y, "ld")],
        [cv.to_local(REALIZABLE)],
        [REALIZABLE, cv.HalfspacePredictor([1, 2], "bp")],
        [REALIZABLE, cv.HalfspacePredictor([1, 2], "bp", strict=True)],
        [REALIZABLE, [1, 2]],
        [REALIZABLE, [1, 3]],
        [REALIZABLE.replace(columns=("a", "b"))],
        [AFFINE],
        [read_csv("0.1,1\n0.3,0")],
        [read_csv("0.10000000000000000001,1\n0.3,0")],
    ]
    hashes = [compute_batch_hash(options, batch) for batch in batches for options in ("lp", "l1")]
    assert len(set(hashes)) == len(hashes)
    assert compute_batch_hash("lp", [REALIZABLE[:]]) == hashes[0]


def test_progress_is_a_bar_on_a_terminal(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    cv.learn_many([REALIZABLE] * 3, progress=True)
    assert "3/3" in terminal.getvalue()


def test_progress_is_lines_in_a_log(monkeypatch, capsys):
    monkeypatch.setattr("ctxverify.batch.progress._LOG_INTERVAL_SECONDS", 0)
    cv.learn_many([REALIZABLE] * 2, progress=True)
    assert capsys.readouterr() == ("", "1 of 2 episodes\n2 of 2 episodes\n")
