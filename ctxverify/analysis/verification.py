"""`check`. Unless a certificate is compared with the user's data or model, this needs only the standard library."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from ctxverify import checker
from ctxverify._util.garbage_collection import pause_garbage_collector
from ctxverify.checker import Verdict
from ctxverify.errors import InputError
from ctxverify.files.certificates import read_certificate

if TYPE_CHECKING:
    from ctxverify.contexts.base import TableSource


@dataclass(frozen=True)
class ReadingOptions:
    """How to interpret the context and the predictor that a certificate is compared with; see `check`."""

    family: str | None = None
    numbers: str | None = None
    label: str | int | None = None
    positive: object = None
    ignore: str | int | Iterable[str | int] | None = None
    strict: bool | None = None


class CheckResult(NamedTuple):
    """The verdict, and how the table was read if the certificate was compared with one."""

    verdict: Verdict
    source: TableSource | None = None


def check(
    certificate: Any,
    context: Any = None,
    *,
    predictor: Any = None,
    family: str | None = None,
    numbers: str | None = None,
    label: str | int | None = None,
    positive: object = None,
    ignore: str | int | Iterable[str | int] | None = None,
    strict: bool | None = None,
) -> Verdict:
    """Verify a certificate with the independent checker.

    Parameters
    ----------
    certificate : Certificate, dict or path
        The certificate, its JSON, or its file.
    context : Context or path, optional
        If given, the certificate must also be about exactly these examples.
    predictor : object or path, optional
        Anything that `certify` takes, or its file. If given, the certificate must also be about exactly this predictor.
    family, numbers : str, optional
        How to read the files. Without them any reading is accepted, and the message names the one that matched.
    label, positive, ignore : optional
        As in `read_context`. `positive` also names the class of a model that has label 1.
    strict : bool, optional
        The predictor's tie rule, as in `certify`.

    Returns
    -------
    Verdict
        Whether the certificate is `valid`, and a `message` that says what it proves or why it does not.

    Raises
    ------
    InputError
        If a file or the predictor cannot be read, or an option is given without the file that it applies to.

    Examples
    --------
    >>> import ctxverify as cv
    >>> check(cv.solve([[2]], [1]).certificate)
    Verdict(valid=True, message='x solves A x = b')
    >>> audit = cv.certify(cv.HalfspaceContext([[1, 0]], [1], family="bp"), [1, 1])
    >>> check(audit.certificate, predictor=[1, 1]).valid, check(audit.certificate, predictor=[1, 2]).valid
    (True, False)
    """
    options = ReadingOptions(family, numbers, label, positive, ignore, strict)
    return check_with_source(certificate, context, predictor, options).verdict


def check_with_source(certificate: Any, context: Any, predictor: Any, options: ReadingOptions) -> CheckResult:
    """Return the verdict of `check` together with the context's `source`."""
    has_table_options = options.family or options.ignore or options.label is not None
    has_shared_options = options.numbers or options.positive is not None
    if not isinstance(context, str | os.PathLike) and (has_table_options or (has_shared_options and predictor is None)):
        raise InputError(
            "--family, --numbers, --label, --positive and --ignore say how to read a context file, so give one "
            "with --context"
        )
    with pause_garbage_collector():
        document = read_certificate(certificate)
        verdict = checker.check(document)
    if not verdict.valid or (context is None and predictor is None):
        return CheckResult(verdict)
    from ctxverify.analysis.subject_matching import match_subjects

    return match_subjects(document, verdict.message, context, predictor, options)
