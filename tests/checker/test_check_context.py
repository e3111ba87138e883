"""`check --context`: the certificate must be about just the given examples."""

import gc
import json

import numpy as np
import pytest
from certificate_samples import KINDS, SAVED_DIRECTORY, get_samples
from claim_oracle import expand_row, get_example_keys
from click.testing import CliRunner
from mutations import convert_row_encoding, generate_mutants, mutate_value

import ctxverify as cv
from ctxverify.cli import main

LD_CERTIFICATE = SAVED_DIRECTORY / "consistent.json"
ROWS = ["1,0,-1,1", "0,1,1,1", "-1,-1,0,0", "0,0,1,0"]


@pytest.fixture
def write_table(tmp_path):
    def write(rows):
        (tmp_path / "context.csv").write_text("\n".join(rows) + "\n")
        return tmp_path / "context.csv"

    return write


def run_check(*arguments):
    result = CliRunner().invoke(main, ["check", *map(str, arguments)], catch_exceptions=False)
    return result.exit_code, result.output


def test_check_accepts_matching_context_in_any_file_format(write_table, tmp_path):
    numbers = np.array([row.split(",") for row in ROWS], dtype=int)
    np.savez(tmp_path / "context.npz", x=numbers[:, :3], y=2 * numbers[:, 3] - 1)
    for given in (
        [write_table(ROWS)],
        [write_table(ROWS), "--family", "ld"],
        [tmp_path / "context.npz"],
        [LD_CERTIFICATE],
    ):
        status, output = run_check(LD_CERTIFICATE, "--context", *given)
        assert status == 0 and "correctly; and it is about the given context, read as ld. Predictor: ld" in output


@pytest.mark.parametrize(
    ("rows", "options", "difference"),
    [
        ([*ROWS[:3], "0,0,1,1"], [], "the label of example 3 differs"),
        ([*ROWS[:3], "0,1,1,0"], [], "the inputs differ"),
        ([ROWS[1], ROWS[0], *ROWS[2:]], [], "the inputs differ"),
        ([row[:-1] + "0," + row[-1] for row in ROWS], [], "the inputs differ"),
        (ROWS, ["--family", "bp"], "the family is ld in one and bp in the other"),
        (ROWS[:3], [], "one has 4 examples and the other 3"),
        (ROWS + ROWS[:1], [], "one has 4 examples and the other 5"),
    ],
    ids=["label", "entry", "order", "column of zeros", "family", "subset", "superset"],
)
def test_check_rejects_different_context(write_table, rows, options, difference):
    expected = f"invalid: the certificate is about another context: {difference}."
    status, output = run_check(LD_CERTIFICATE, "--context", write_table(rows), *options)
    assert status == 1 and output.startswith(expected)


def test_check_rejects_invalid_proof_with_matching_context(write_table, tmp_path):
    (tmp_path / "false.json").write_text(LD_CERTIFICATE.read_text().replace("[1,1,-1]", "[1,1,1]"))
    status, output = run_check(tmp_path / "false.json", "--context", write_table(ROWS))
    assert status == 1 and "the predictor misclassifies" in output


def test_a_local_certificate_names_the_family_of_its_table(write_table):
    path = write_table([*ROWS, "1,1,1,1"])  # with fewer than three nonzeros, bp and ld agree
    for family, other in [("bp", "ld"), ("ld", "bp")]:
        certificate = cv.learn(cv.read_context(path, family), learner="l1").certificate
        assert f"read as {family}. " in cv.check(certificate, path).message
        assert not cv.check(certificate, path, family=other).valid
        assert not cv.check(certificate, path, family="affine").valid


def test_message_names_decimal_interpretation(write_table):
    path = write_table(["0.1,1", "0.7,0"])
    for numbers, other, words in [("float64", "decimal", "as doubles"), ("decimal", "float64", "as written")]:
        certificate = cv.learn(cv.read_context(path, "affine", numbers=numbers)).certificate
        assert f"{words}. " in cv.check(certificate, path).message
        assert cv.check(certificate, path, numbers=numbers).valid
        assert not cv.check(certificate, path, numbers=other).valid


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind.startswith("unrealizable")])
def test_only_certificates_with_equal_examples_match(kind, tmp_path):
    def normalize_context(context):
        exact = (
            {"x": [expand_row(row, context["n"]) for row in context["x"]]} if "x" in get_example_keys(context) else {}
        )
        return context | exact

    original = get_samples(kind)[0]
    (path := tmp_path / "context.json").write_text(json.dumps(original["context"]))
    variants = [
        convert_row_encoding(original, list),
        convert_row_encoding(original, dict),
        *generate_mutants(original, mutate_value),
    ]
    for certificate in (variant for variant in variants if cv.check(variant).valid):
        assert cv.check(certificate, path).valid == (
            normalize_context(certificate["context"]) == normalize_context(original["context"])
        )


def test_linear_algebra_certificate_matches_no_context(write_table):
    status, output = run_check(SAVED_DIRECTORY / "solution.json", "--context", write_table(ROWS))
    assert status == 1 and "linear algebra" in output


def test_check_rejects_invalid_arguments(tmp_path):
    assert (
        run_check(LD_CERTIFICATE, "--family", "bp")[0]
        == run_check(LD_CERTIFICATE, "--context", tmp_path / "missing.csv")[0]
        == 2
    )
    for arguments in [(None,), (cv.solve([[1]], [1]),), (LD_CERTIFICATE, [[1, 0]])]:
        with pytest.raises(cv.InputError, match="expected a"):
            cv.check(*arguments)


@pytest.mark.parametrize("collecting", [True, False])
def test_check_restores_garbage_collector_state(collecting, tmp_path):
    try:
        (gc.enable if collecting else gc.disable)()
        assert cv.check(cv.solve([[2]], [1]).certificate).valid and gc.isenabled() == collecting
        with pytest.raises(cv.InputError):
            cv.check(tmp_path / "missing.json")
        assert gc.isenabled() == collecting
    finally:
        gc.enable()
