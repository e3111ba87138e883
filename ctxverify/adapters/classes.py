"""Matching a model's classes with the labels of a context."""

from collections.abc import Sequence
from typing import Any

from ctxverify.contexts.labels import Classes, as_labels, normalize_label
from ctxverify.contexts.multiclass import Label, MulticlassContext
from ctxverify.errors import InputError, quote_value


def find_positive_index(classes: list[Any], positive: Any, context_classes: Classes | None) -> int:
    """Return the index in the model's `classes` of label 1."""
    if positive is not None and positive not in classes:
        raise InputError(f"positive={quote_value(positive)} is not one of the model's classes, {quote_value(classes)}")
    if context_classes is not None:
        keys = list(map(normalize_label, classes))  # a file gives its labels as text
        negative_key, positive_key = map(normalize_label, context_classes)
        if positive_key in keys and negative_key in (None, *keys):
            index = keys.index(positive_key)
            if positive is not None and positive != classes[index]:
                raise InputError(
                    f"positive={quote_value(positive)}, but label 1 of the context is {quote_value(classes[index])}"
                )
            return index
    if positive is not None:
        return classes.index(positive)
    advice = f"the model's classes are {quote_value(classes)}; say which is label 1 with positive="
    if context_classes is not None:
        raise InputError(f"the context's classes are {quote_value(list(context_classes))}, but {advice}")
    try:
        return int(as_labels(classes)[1])
    except InputError:
        raise InputError(advice) from None


def match_class_labels(classes: Sequence[Label], context: MulticlassContext) -> list[Label]:
    """Return each class as the context spells it: a file may give 7 for the class "7".

    Raises InputError if one side has only strings and the other only integers, and none of them match.
    """
    labels = set(context.y.tolist())
    unmatched = {normalize_label(label): label for label in sorted(labels - set(classes), key=repr)}
    matched = [label if label in labels else unmatched.pop(normalize_label(label), label) for label in classes]
    if labels and set(map(type, labels)).isdisjoint(map(type, matched)):
        raise InputError(
            f"the model's classes are {quote_value(list(classes))}, but the labels are "
            f"{quote_value(sorted(labels, key=repr))}. Encode the labels as the model's classes"
        )
    return matched
