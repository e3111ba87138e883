"""`ctxverify bounds`."""

import sys
from typing import TYPE_CHECKING, Any

import click

from ctxverify.cli.options import FAMILY_CHOICE, LEARNER_CHOICE, monitor_work, time_limit_option
from ctxverify.cli.output import REFUTED, json_option, print_json, print_verdict
from ctxverify.errors import InputError

if TYPE_CHECKING:
    from ctxverify.bounds.statements import Guarantee

_OPTIONS_WITHOUT_CERTIFICATE = ("family", "n", "vc_dimension", "learner", "task", "eps", "m", "errors")


@click.command("bounds")
@click.argument("path", metavar="[CERTIFICATE]", required=False)
@click.option("--family", type=FAMILY_CHOICE)
@click.option("-n", "--n", "n", type=int, help="Dimensions, or hidden bits.")
@click.option("-r", "--r", "--kappa", "kappa", type=int, help="For local predictors, the most bits in an input.")
@click.option("-d", "--vc-dimension", type=int, help="In place of a family.")
@click.option(
    "--learner", type=LEARNER_CHOICE, help="By default a consistent one. l1 allows noise; proper implies --task."
)
@click.option("--task", is_flag=True, help="The predictor is exactly one of the tasks, so Occam's bound applies.")
@click.option("--eps", "--epsilon", "eps", help="Bound the number of examples that give this error.")
@click.option("-m", "--m", "m", type=int, help="Bound the error that this number of examples gives.")
@click.option("--errors", type=int, help="How many of the m examples the predictor misclassified.")
@click.option("--holdout", type=(int, int), metavar="ERRORS TRIALS", help="Its result on examples that it never saw.")
@click.option("--delta", default="0.05", show_default=True, help="The probability that the bound is false.")
@time_limit_option
@json_option
def command(path: str | None, time_limit: float | None, as_json: bool, **options: Any) -> None:
    """Bound the error on new examples, or the examples needed.

    The tightest bound is shown beside that of the paper, which is proofs/proofs.tex in the source of ctxverify.

    \b
    ctxverify bounds fit.json
    ctxverify bounds --family bp -n 20 --eps 0.1
    ctxverify bounds --vc-dimension 10 -m 5000
    ctxverify bounds --holdout 3 1000
    """
    from ctxverify.bounds.selection import tightest_bound
    from ctxverify.cli.guarantees import print_guarantee

    if path is None and all(options[name] is None for name in ("family", "n", "vc_dimension", "holdout")):
        raise InputError("give a certificate, --family with -n, --vc-dimension, or --holdout alone")
    with monitor_work(time_limit):
        result = tightest_bound(**options) if path is None else _bound_certificate(path, as_json, options)
    if as_json:
        print_json(result.to_json())
    else:
        print_guarantee(result, options["eps"])


def _bound_certificate(path: str, as_json: bool, options: dict[str, Any]) -> Guarantee:
    from ctxverify.bounds.certified import InvalidCertificateError, guarantee

    for name in _OPTIONS_WITHOUT_CERTIFICATE:
        if options[name] is not None and options[name] is not False:
            raise InputError(
                f"--{name.replace('_', '-')} cannot be combined with CERTIFICATE: the class, the sample size m and "
                "the errors are read from the certificate"
            )
    try:
        return guarantee(path, options["delta"], holdout=options["holdout"], kappa=options["kappa"])
    except InvalidCertificateError as error:
        if as_json:
            print_json({"status": "invalid", "valid": False, "message": str(error)})
        else:
            print_verdict("invalid", False, f"{error}.")
        sys.exit(REFUTED)
