"""The checker's unit propagation and enumeration, against brute force."""

import random
from itertools import combinations, permutations, product

import numpy as np
import pytest
from certificate_builders import make_certificate, make_context, make_local_context
from certificate_samples import BOOLEAN_FAMILIES, draw_context
from claim_oracle import list_all_tasks, list_fitting_tasks, predict_task_labels, select_examples

from ctxverify import checker


def draw_problem(rng, family):
    """Return a context of up to 6 Boolean variables, labelled by a task or at random."""
    n = rng.randint(0, 3 if family in ("conjunction", "disjunction") else 6)
    context = draw_context(rng, family, n, rng.randint(0, 7))
    if rng.random() < 0.7:
        context["y"] = predict_task_labels(context, rng.choice(list_all_tasks(context)))
    return context


def check_count(context, count):
    return checker.check(make_certificate("task-count", context, count=count))


def check_refutation(context, **refutation):
    return checker.check(make_certificate("no-task-fits", context, refutation=refutation))


def list_models_by_example(context):
    """Return, for each example, the assignments that satisfy it, as sets of literals."""
    return [
        [
            {variable if entry == 1 else -variable for variable, entry in enumerate(task, start=1)}
            for task in list_fitting_tasks(select_examples(context, [index]))
        ]
        for index in range(len(context["y"]))
    ]


def propagates_to_conflict(models_by_constraint, literals):
    """Generalised arc consistency by its definition: assign what all remaining models of one constraint share."""
    assignment, previous = set(literals), None
    while assignment != previous:
        previous = set(assignment)
        for models in models_by_constraint:
            remaining = [model for model in models if assignment <= model]
            if not remaining:
                return True
            assignment = set.intersection(*remaining)
    return any(-literal in assignment for literal in assignment)


@pytest.mark.parametrize("inner_count", [0, 2, 16])
@pytest.mark.parametrize("family", BOOLEAN_FAMILIES)
def test_count_and_enumeration_agree_with_brute_force(family, inner_count, monkeypatch):
    monkeypatch.setattr(checker, "MAX_INNER_VARIABLES", inner_count)
    rng = random.Random(family)
    for _ in range(40):
        context = draw_problem(rng, family)
        count = len(list_fitting_tasks(context))
        assert check_count(context, count).valid
        assert not any(check_count(context, wrong).valid for wrong in {0, count - 1, count + 1, 2 * count} - {count})
        assert check_refutation(context, method="enumeration").valid == (count == 0)


@pytest.mark.parametrize("family", BOOLEAN_FAMILIES)
def test_rup_accepts_exactly_the_clauses_that_reference_propagation_derives(family):
    rng = random.Random(family)
    for _ in range(25):
        context = draw_problem(rng, family)
        variables = range(1, len(list_all_tasks(context)[0]) + 1)
        all_models = [set(literals) for literals in product(*((variable, -variable) for variable in variables))]
        constraints, clauses = list_models_by_example(context), []
        for _ in range(8):
            clause = [rng.choice(variables) * rng.choice([1, -1]) for _ in range(rng.randint(1, 3)) if variables]
            verdict = check_refutation(context, method="rup", clauses=[*clauses, clause])
            if propagates_to_conflict(constraints, [-literal for literal in clause]):
                clauses.append(clause)
                constraints.append([model for model in all_models if not model.isdisjoint(clause)])
                assert verdict.valid == propagates_to_conflict(constraints, [])
                assert verdict.valid or "no conflict after the last clause" in verdict.message
            else:
                assert verdict == (False, f"refutation.clauses[{len(clauses)}] does not follow by unit propagation")


def test_rup_proof_of_pigeonhole_principle_needs_its_lemmas():
    """Four pigeons, three holes. The proof refutes each placement of the first two pigeons, then of the first."""
    variables = np.arange(1, 13).reshape(4, 3).tolist()
    clauses = variables + [[-a, -b] for hole in zip(*variables, strict=True) for a, b in combinations(hole, 2)]
    rows = [{str(abs(literal) - 1): literal // abs(literal) for literal in clause} for clause in clauses]
    context = make_context("ld", rows, [1] * len(rows), 12)
    proof = [[-a, -b] for a, b in product(*variables[:2])] + [[-a] for a in variables[0]]
    assert check_refutation(context, method="rup", clauses=proof).valid
    assert not check_refutation(context, method="rup", clauses=proof[9:]).valid
    assert not check_refutation(context, method="rup", clauses=proof[:9]).valid
    for removed in range(len(rows)):  # Without any one example the context is realizable.
        weaker = select_examples(context, [index for index in range(len(rows)) if index != removed])
        assert not check_refutation(weaker, method="rup", clauses=proof).valid


def test_count_past_one_bitset_agrees_with_numpy():
    rng, n = np.random.default_rng(0), 19
    x, y = rng.integers(-1, 2, (5, n)), np.array([1, 0, 1, 1, 0])
    scores = np.zeros((1, 5), dtype=np.int8)
    for column in x.T.astype(np.int8):
        scores = np.concatenate([scores + column, scores - column])
    count = int(((scores >= 0) == y).all(axis=1).sum())
    assert check_count(make_context("bp", x.tolist(), y.tolist(), n), count).valid


def make_equality_chain(bit_count):
    """Return examples that say w[0] == w[1] == ..., on which unit propagation assigns nothing."""
    supports = [[bit, bit + 1] for bit in range(bit_count - 1)]
    return make_local_context(supports, ["1001"] * len(supports), [1] * len(supports), bit_count)


def test_enumeration_limit_is_36_variables():
    assert check_count(make_equality_chain(36), 2).valid
    assert check_count(make_equality_chain(37), 2) == (False, "the enumeration has 37 variables, above the limit of 36")


def test_enumeration_limit_excludes_propagated_and_absent_variables():
    context = make_equality_chain(50) | {"n_bits": 200}
    context["tables"][0] = "0001"
    assert check_count(context, str(2**150)).valid


def test_enumeration_takes_only_selected_examples():
    context = make_equality_chain(50)
    context["supports"][7] = [1, 0]
    context["y"][7] = 0
    assert check_refutation(context, method="enumeration", examples=[7, 0]).valid
    assert not check_refutation(context, method="enumeration", examples=[7, 1]).valid
    assert not check_refutation(context, method="enumeration", examples=[]).valid


def test_count_in_huge_dimension_builds_no_huge_integer():
    context = make_context("bp", [], [], 10**17)
    assert check_count(context, 1) == (False, f"count: expected 1 * 2**{10**17}, got 1")
    assert check_count(context | {"x": [{}], "y": [0]}, 0).valid


@pytest.mark.parametrize("literal", [0, 2, -2])
def test_rup_rejects_literal_of_no_variable(literal):
    context = make_context("ld", [[1], [-1]], [1, 1])
    assert check_refutation(context, method="rup", clauses=[[1, -1], []]).valid
    assert "expected a list of literals" in check_refutation(context, method="rup", clauses=[[1, literal]]).message


@pytest.mark.parametrize("family", ["conjunction", "disjunction"])
@pytest.mark.parametrize(
    ("x", "is_valid"),
    [
        ([[0, 1]], True),
        ([[-1, 1]], True),
        ([{"1": 1}], True),
        ([[-1, 0]], False),
        ([{"0": -1}], False),
        ([[2, 1]], False),
    ],
)
def test_boolean_inputs_use_one_alphabet(family, x, is_valid):
    verdict = checker.check(make_certificate("task-fits", make_context(family, x, [1], 2), task=[0, 0, 1, 0]))
    assert verdict.valid if is_valid else "expected all entries in [0, 1] or all in [-1, 1]" in verdict.message


def test_multipliers_refute_within_the_unit_box():
    """The examples say v0 <= -1, v1 <= v0 - 1, which only the bound v1 >= -1 contradicts."""
    context = make_context("bp", [[1, 0], [-1, 1]], [0, 0], 2)
    assert check_refutation(context, method="multipliers", multipliers=[1, 1]).valid
    assert not checker.check(make_certificate("unrealizable", context, multipliers=[1, 1])).valid


def test_multipliers_need_a_relaxation():
    verdict = check_refutation(
        make_context("disjunction", [[1], [1]], [0, 1]), method="multipliers", multipliers=[1, 1]
    )
    assert not verdict.valid and "has no linear program" in verdict.message


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("value", [0, 1])
def test_truth_table_propagates_from_any_inputs_to_the_last(order, value):
    """A parity of three bits, then two bits as unit examples, determine the third."""
    first, second, third = (position + 1 for position in order)
    propagator = checker.Propagator([checker.TruthTable([1, 2, 3], "01101001"), checker.AtLeast([first], 1)])
    assert propagator.assignment == {first}
    propagator.add_formula(checker.AtLeast([second if value else -second], 1))
    assert propagator.assignment == ({first, second, third} if value else {first, -second, -third})


def test_outer_variables_of_a_truth_table_are_not_interchangeable(monkeypatch):
    monkeypatch.setattr(checker, "MAX_INNER_VARIABLES", 0)
    assert check_count(make_local_context([[0, 1]], ["1101"], [1], 2), 3).valid


def test_sparse_boolean_inputs_have_implicit_zeros_in_every_row():
    assert "got a mixture" in check_count(make_context("disjunction", [[-1], {}, [1]], [1, 1, 1]), 1).message


def test_boolean_family_has_a_lower_dimension_limit():
    assert "expected a dimension" in check_count(make_context("conjunction", [], [], 2**24), 1).message


@pytest.mark.parametrize("label", [0, 1])
def test_forced_task_must_fit_the_query(label):
    sign = 2 * label - 1
    certificate = make_certificate(
        "task-forced",
        make_context("bp", [[1]], [label]),
        query=make_context("bp", [[1]], [label]),
        task=[sign],
        refutation={"method": "enumeration"},
    )
    assert checker.check(certificate).valid
    wrong_query = make_context("bp", [[1]], [1 - label])
    assert "task misclassifies 1 of the query" in checker.check(certificate | {"query": wrong_query}).message
