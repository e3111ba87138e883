"""The checker's forward pass against one on Fractions, and the fingerprints of predictors."""

import hashlib
import random
from fractions import Fraction

import pytest
from certificate_builders import make_certificate, make_context, make_network, make_predictor
from certificate_samples import draw_context, draw_network, get_samples
from claim_oracle import run_network
from mutations import generate_mutants, mutate_value

from ctxverify import checker

LAYER_TYPES = ["affine", "affine", "featurewise", "relu", "leaky-relu"]


def check_network(network, x, y=None):
    """Check that `network` predicts `y`, which by default comes from the reference forward pass."""
    y = [run_network(network, row) for row in x] if y is None else y
    return checker.check(
        make_certificate("consistent", make_context("multiclass", x, y, network["n"]), predictor=network)
    )


def make_affine_layer(weights, bias):
    return {"type": "affine", "weights": weights, "bias": bias}


@pytest.mark.parametrize("rounding_denominator", [1, 4, checker.ROUNDING_DENOMINATOR])
def test_random_networks_agree_with_fractions_at_any_rounding(rounding_denominator, monkeypatch):
    monkeypatch.setattr(checker, "ROUNDING_DENOMINATOR", rounding_denominator)
    rng = random.Random(rounding_denominator)
    for _ in range(250):
        n = rng.randint(1, 3)
        network = draw_network(rng, n, rng.choices(LAYER_TYPES, k=rng.randint(0, 4)))
        assert check_network(network, draw_context(rng, "multiclass", n, 5)["x"]).valid, network


@pytest.mark.parametrize("bit_count", [1, 14, 15, 16, 30, 31, 32, 33, 63, 64, 255, 256, 257, 700])
def test_packed_product_is_exact_at_field_boundaries(bit_count):
    """Each output attains the bound from which the field size is chosen."""
    rows = [[1, 0], [-1, 0], [0, 1], [1, 0], [-1, 0]]
    for value in (2**bit_count - 1, 2**bit_count, 1 - 2**bit_count, -(2**bit_count)):
        outputs = checker.AffineLayer(rows).apply(checker.Vector([value], 1))
        assert outputs == ([value, -value, 1, value, -value], 1)


@pytest.mark.parametrize("offset", [-1, 0, 1])
@pytest.mark.parametrize("ties", ["first", "last"])
def test_gap_below_the_rounding_unit_is_decided_exactly(ties, offset):
    scaler = {"type": "featurewise", "scale": ["1/3", "1/7"], "shift": [0, 0]}
    network = make_network(2, [scaler, make_affine_layer([[3, 0], [0, 7]], [0, 0])], ["a", "b"], ties)
    expected = {-1: "a", 0: "a" if ties == "first" else "b", 1: "b"}[offset]
    assert check_network(network, [[1, str(1 + Fraction(offset, 10**40))]], [expected]).valid


def test_inputs_with_unrelated_denominators_are_exact():
    n = 200
    network = make_network(n, [make_affine_layer([[1] * n, [-1] * n], [0, 0])], [0, 1])
    assert check_network(network, [[f"{(-1) ** j}/{10**9 + j}" for j in range(n)]]).valid


def test_integer_class_differs_from_string_class():
    assert not check_network(make_network(1, [], ["1"]), [[0]], [1]).valid


THRESHOLD = {"type": "threshold", "threshold": 0, "strict": False, "classes": [0, 1]}


@pytest.mark.parametrize(
    ("network", "reason"),
    [
        (make_network(2, [], [0]), "classes: expected a list of length 2"),
        (make_network(0, [], []), "argmax needs at least one score"),
        (make_network(2, [], []) | {"output": THRESHOLD}, "exactly one score, got 2"),
        (make_network(0, [], []) | {"output": THRESHOLD}, "exactly one score, got 0"),
        (make_network(1, [make_affine_layer([], [])], []), "at least one output"),
        (make_network(1, [{"type": "relu", "slope": 1}], [0]), '"slope" is not allowed'),
        (make_network(2**24, [], [0]), "expected a dimension in [0, 16777216)"),
    ],
)
def test_malformed_network_is_rejected(network, reason):
    assert reason in check_network(network, []).message


def test_network_is_no_linear_predictor():
    context, network = make_context("affine", [[1], [1]], [0, 1]), make_network(1, [], [0])
    verdict = checker.check(make_certificate("inseparable", context, predictor=network, multipliers=[1, 1]))
    assert verdict == (False, "predictor.family: expected a linear predictor, got network")


def test_fingerprints_hash_the_documented_canonical_forms():
    rule = '["threshold","-1/10",true,[["0"],["1"]]]'
    scaler = {"type": "featurewise", "scale": [2], "shift": [3]}
    network = make_network(1, [scaler, make_affine_layer([[1], [16]], [4, 5]), {"type": "relu"}], ["a", 10], "last")
    for predictor, text in [
        (make_predictor("bp", [255, "2/6"], "-1/16", True, 7), f'["bp",[],["ff","1/3","7"],{rule}]'),
        (
            make_predictor("local", [[[11, 2], 5], [[3], 0], [[], 4]], "-1/16", True),
            f'["local",[[],[2,11]],["4","5","0"],{rule}]',
        ),
        (
            network,
            '["network",1,[["featurewise",["2"],["3"]],["affine",[["1","4"],["10","5"]]],["leaky-relu","0"]],'
            '["argmax","last",["a",["a"]]]]',
        ),
    ]:
        assert checker.compute_predictor_fingerprint(predictor) == hashlib.sha256(text.encode()).hexdigest()


@pytest.mark.parametrize("kind", ["consistent affine", "consistent multiclass"])
def test_every_change_to_a_predictor_changes_the_message(kind):
    certificate = get_samples(kind)[0]
    message = checker.check(certificate).message
    assert message.endswith(checker.compute_predictor_fingerprint(certificate["predictor"]))
    for mutant in generate_mutants(certificate, mutate_value):
        if mutant["predictor"] != certificate["predictor"]:
            assert checker.check(mutant).message != message


def make_scaler(scale):
    return {"type": "featurewise", "scale": scale, "shift": [0] * len(scale)}


@pytest.mark.parametrize(
    ("layers", "expected_units"),
    [
        ([make_affine_layer([[5, 0]], [0])], 0),
        ([make_scaler([9, 9])], 1),
        ([make_scaler([1, 1]), make_scaler([2, -7])], 8),
        ([make_scaler([1, 1]), {"type": "leaky-relu", "slope": -3}], 3),
        ([make_scaler([1, 1]), {"type": "relu"}], 1),
        ([make_scaler([1, 1]), make_affine_layer([[1, 0], ["5/2", -4]], [0, 0])], Fraction(13, 2)),
    ],
)
def test_rounding_error_is_one_unit_per_scaler_times_later_lipschitz_constants(layers, expected_units):
    parsed_layers = [checker.parse_layer(layer, "layer", 2) for layer in layers]
    network = checker.Network(2, parsed_layers, checker.Argmax(False, [0, 1]))
    assert network.compute_rounding_error() * checker.ROUNDING_DENOMINATOR == expected_units


def test_margin_is_distance_to_another_class():
    assert checker.Argmax(False, "abcd").compute_margin(checker.Vector([10, -9, 3, 1], 5)) == Fraction(7, 10)
    assert checker.Threshold(3, False).compute_margin(checker.Vector([2], 5)) == Fraction(13, 5)


def test_layers_with_unrelated_denominators_are_exact():
    """With so many denominators, a vector would otherwise stay in Fractions."""
    n = 200
    reciprocals = [f"1/{10**9 + j}" for j in range(n)]
    total = sum(map(Fraction, reciprocals))
    for row, weights in [(reciprocals, [1] * n), ([1] * n, reciprocals)]:
        for strict in (False, True):
            network = make_network(n, [make_affine_layer([weights], [0])], [])
            network["output"] = THRESHOLD | {"threshold": str(total), "strict": strict}
            assert check_network(network, [row], [int(not strict)]).valid


def test_sparse_and_dense_rows_mix():
    x = [{"1": "-1/2"}, [7, 5], {"0": "-1/2"}, {"1": "1/2"}]
    assert check_network(make_network(2, [], [0, 1]), x, [0, 0, 1, 1]).valid


def test_single_class_after_a_scaler():
    assert check_network(make_network(1, [make_scaler([3])], ["only"]), [[1]]).valid


def test_network_has_the_dimension_of_its_context():
    context = make_context("multiclass", [{}], [0], 2)
    verdict = checker.check(make_certificate("consistent", context, predictor=make_network(1, [], [0])))
    assert verdict == (False, "predictor.n: expected the context's dimension, 2, got 1")


def test_fingerprint_depends_on_the_tie_rule():
    first, last = (make_network(2, [], [0, 1], ties) for ties in ("first", "last"))
    assert checker.compute_predictor_fingerprint(first) != checker.compute_predictor_fingerprint(last)
