"""The certificates that the product writes are valid, and their claims are true."""

import json
import random

import pytest
from certificate_samples import FAMILIES, draw_numbers
from claim_oracle import is_claim_true

import ctxverify as cv
from ctxverify import checker


def solve_context_problems(rng, family):
    n, m = rng.randint(1, 3), rng.randint(2, 4)
    y, rule = rng.choices([0, 1], k=m + 1), {"threshold": draw_numbers(rng, 1)[0], "strict": rng.random() < 0.5}
    if family == "local":
        supports = [rng.sample(range(n), rng.randint(0, min(n, 2))) for _ in y]
        examples = cv.LocalContext(n, supports, ["".join(rng.choices("01", k=1 << len(s))) for s in supports], y)
        predictor = cv.LocalPredictor(dict(zip([(), (n - 1,)], draw_numbers(rng, 2), strict=True)), **rule)
        yield cv.learn(examples, learner="l1")
    else:
        x = [draw_numbers(rng, n) if family == "affine" else rng.choices([-1, 0, 1], k=n) for _ in y]
        examples = cv.HalfspaceContext(x, y, family)
        predictor_family = rng.choice([family, family, "affine"])
        predictor = cv.HalfspacePredictor(draw_numbers(rng, n), predictor_family, bias=draw_numbers(rng, 1)[0], **rule)
    context = examples[:m]
    yield from (cv.learn(context), cv.certify(context, predictor), cv.repair(context, predictor))
    yield cv.forced(context, examples[m:])


def solve_algebra_problems(rng):
    n, ub, eq = rng.randint(2, 3), rng.randint(1, 3), rng.randint(0, 1)
    A_ub, A_eq = ([draw_numbers(rng, n) for _ in range(count)] for count in (ub, eq))
    bounds = rng.choices([(0, None), (None, None), (-2, 3), (None, 1)], k=n)
    yield cv.solve(A_ub, draw_numbers(rng, ub))
    yield cv.linprog(draw_numbers(rng, n), A_ub, draw_numbers(rng, ub), A_eq, draw_numbers(rng, eq), bounds)


@pytest.mark.parametrize("family", [*FAMILIES, "algebra"])
def test_certificates_of_random_problems_are_valid_and_true(family):
    rng = random.Random(family)
    claims = set()
    for _ in range(8):
        results = solve_algebra_problems(rng) if family == "algebra" else solve_context_problems(rng, family)
        for certificate in (json.loads(result.certificate.to_text()) for result in results if result.certificate):
            assert checker.check(certificate).valid and is_claim_true(certificate)
            claims.add(certificate["claim"])
    assert len(claims) >= 3
