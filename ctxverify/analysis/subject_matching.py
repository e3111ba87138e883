"""Confirming that a valid certificate is about the user's own context and predictor.

This uses the product's readers and adapters, so it is not part of the independent checker.
"""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ctxverify import checker
from ctxverify.adapters.loading import load_model
from ctxverify.analysis.verification import CheckResult, ReadingOptions
from ctxverify.certificates.tasks import TaskFitsCertificate
from ctxverify.checker import Verdict
from ctxverify.contexts.base import Context, require_context
from ctxverify.contexts.decimal_ambiguity import reparse_as_decimal
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.contexts.local import LocalContext, to_local
from ctxverify.contexts.multiclass import MulticlassContext
from ctxverify.errors import InputError
from ctxverify.families.registry import HALFSPACE_FAMILY_NAMES, get_family
from ctxverify.files.columns import ColumnOptions
from ctxverify.files.contexts import read_context_or_batch, require_single_context
from ctxverify.files.documents import build_matrix_context, context_from_json
from ctxverify.files.formats import prefix_errors_with_path
from ctxverify.files.predictors import read_predictor_for
from ctxverify.predictors.tasks import build_task_predictor

_FINGERPRINT_DIGITS_SHOWN = 16


class _Reading(NamedTuple):
    """One way to read the user's context, and how it differs from the certificate's, if it does."""

    description: str
    context: Context
    difference: str | None


def match_subjects(
    document: dict[str, Any], message: str, context: Any, predictor: Any, options: ReadingOptions
) -> CheckResult:
    """Compare the valid certificate `document`, of which the checker said `message`, with the user's objects."""
    if "family" not in document["context"]:
        return CheckResult(Verdict(False, "the certificate is about linear algebra, not about a context"))
    with prefix_errors_with_path("the certificate's context"):
        certified_context = context_from_json(document["context"])
    statement, separator, subject = message.partition(". ")
    source, failure = None, None
    if context is not None:
        reading = _find_matching_reading(certified_context, context, options)
        source = reading.context.source
        certified_context = certified_context.replace(classes=reading.context.classes)
        statement += f"; and it is about the given context, read as {reading.description}"
        if reading.difference:
            failure = f"the certificate is about another context: {reading.difference}"
    if predictor is not None and not failure:
        statement += "; and it is about the given predictor"
        failure = _describe_predictor_difference(document, certified_context, predictor, options)
    message = failure or statement + separator + subject
    return CheckResult(Verdict(not failure, f"{message}. Table: {source.describe()}" if source else message), source)


def _find_matching_reading(certified: Context, given: Any, options: ReadingOptions) -> _Reading:
    """Return the reading of `given` that equals the certified context, or else the first one."""
    mismatches = []
    for description, context in _iterate_readings(certified, given, options):
        reading = _Reading(description, context, _describe_context_difference(certified, context))
        if reading.difference is None:
            return reading
        mismatches.append(reading)
    return mismatches[0]


def _iterate_readings(certified: Context, given: Any, options: ReadingOptions) -> Iterator[tuple[str, Context]]:
    """A table does not name its family, and a local certificate may be about the local form of its examples."""
    is_file = isinstance(given, str | os.PathLike)
    column_options = ColumnOptions.parse(options.label, options.positive, options.ignore)
    default_families = [certified.family]
    if isinstance(certified, LocalContext):
        default_families = [name for name in HALFSPACE_FAMILY_NAMES if get_family(name).local_kind]
    for default_family in default_families:
        if is_file:
            result = read_context_or_batch(
                given, options.family, options.numbers, default_family, options=column_options
            )
            context = require_single_context(result, given)
        else:
            context = require_context(given)
        if context.decimal_reader:
            yield f"{context.family} with its decimals as doubles", context
            yield f"{context.family} with its decimals as written", context.decimal_reader(None)
        else:
            yield context.family, context
        if options.family or not is_file or context.family != default_family:
            return


def _describe_context_difference(certified: Context, given: Context) -> str | None:
    if isinstance(given, HalfspaceContext | MulticlassContext) and given.columns and certified.columns:
        indices = {name: index for index, name in enumerate(given.columns)}
        if sorted(indices) == sorted(certified.columns) and len(indices) == given.n:
            order = np.array([indices[name] for name in certified.columns])
            given = build_matrix_context(given.matrix.take_columns(order), given.y, given.family)
    try:
        return certified.describe_difference(to_local(given) if isinstance(certified, LocalContext) else given)
    except InputError as error:  # it has no local form
        return str(error)


def _get_certified_predictor(document: dict[str, Any], context: Context) -> dict[str, Any] | None:
    """Return the JSON of the predictor that the claim is about. A task that fits counts as one."""
    if document["claim"] != TaskFitsCertificate.claim:
        return document.get("predictor")
    if isinstance(task := document["task"], dict):
        return task
    return build_task_predictor(context, task).align_to(context).to_json()


def _describe_predictor_difference(
    document: dict[str, Any], context: Context, given: Any, options: ReadingOptions
) -> str | None:
    certified = _get_certified_predictor(document, context)
    if certified is None:
        return f"the certificate's claim, {document['claim']}, is not about a predictor"
    if isinstance(given, str | os.PathLike):
        given = read_predictor_for(given, context, options.numbers)
    expected = checker.compute_predictor_fingerprint(certified)
    positive = options.positive if hasattr(given, "classes_") else None

    def compute_fingerprint(model: Any) -> str:
        predictor = load_model(context, model, positive, options.strict).predictor
        return checker.compute_predictor_fingerprint(predictor.to_json())

    actual = compute_fingerprint(given)
    has_second_reading = getattr(given, "decimal_reader", None) is not None
    if actual == expected or (has_second_reading and compute_fingerprint(reparse_as_decimal(given)) == expected):
        return None
    return (
        f"the certificate is about another predictor: its sha256 starts {expected[:_FINGERPRINT_DIGITS_SHOWN]}, and "
        f"that of the given one {actual[:_FINGERPRINT_DIGITS_SHOWN]}"
    )
