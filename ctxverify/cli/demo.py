"""`ctxverify demo`."""

import sys
from typing import cast

import click

from ctxverify.cli.options import certificate_option, check_output
from ctxverify.cli.output import HOLDS, REFUTED, json_option, print_json, print_line, print_verdict
from ctxverify.cli.results import print_audit, print_fit

# At this size a float solver's vertex almost always misses some examples.
_DIMENSION = 30
_EXAMPLE_COUNT = 150


@click.command("demo")
@click.option("--seed", type=click.IntRange(0), help="By default a fresh one, which is printed.")
@certificate_option
@json_option
def command(seed: int | None, output: str | None, as_json: bool) -> None:
    """Watch a float solver miss its own examples, then learn them exactly."""
    import secrets

    import numpy as np
    from scipy.optimize import linprog

    import ctxverify as cv

    check_output(output)
    seed = secrets.randbelow(10**6) if seed is None else seed
    context = cast(cv.HalfspaceContext, cv.sample_episode("bp", _DIMENSION, _EXAMPLE_COUNT, seed=seed).context)
    matrix, rhs = context.build_inequalities()
    float_result = linprog(np.zeros(_DIMENSION), A_ub=-matrix.to_floats(), b_ub=-rhs, bounds=(None, None))
    audit = cv.certify(context, float_result.x) if float_result.success else None
    fit = cv.learn(context)
    verdict = cv.check(fit.certificate)
    if output:
        fit.certificate.save(output)
    if as_json:
        float_fields = {"seed": seed, "float": audit.to_json() if audit else None}
        print_json(float_fields | fit.to_json() | verdict._asdict() | {"certificate": output})
    else:
        print_line(f"A bp context of {_EXAMPLE_COUNT} examples in {_DIMENSION} dimensions, from seed {seed}.\n")
        print_line(f"1. scipy's linprog, in floats, reports: {float_result.message.split(' (')[0]}")
        if audit:
            print_audit(audit, context)
        print_line("\n2. ctxverify learns in exact arithmetic.")
        print_fit(fit, context)
        print_line("\n3. The independent checker reads the certificate.")
        print_verdict("valid" if verdict.valid else "invalid", verdict.valid, f"{verdict.message}.")
        if output:
            print_line(f"certificate: {output}")
    sys.exit(HOLDS if verdict.valid else REFUTED)
