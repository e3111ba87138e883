"""Mutations of a certificate at one JSON path: a field, a row or an entry."""

from fractions import Fraction

from certificate_samples import ALGEBRA_CLAIMS, CONTEXT_CLAIMS, TASK_CLAIMS

CHOICES = {
    "format": ["ctxverify/1", "ctxverify/2"],
    "claim": [*CONTEXT_CLAIMS, "l1-optimal", *ALGEBRA_CLAIMS, *TASK_CLAIMS],
    "family": ["bp", "ld", "affine", "local", "conjunction", "disjunction", "multiclass", "network"],
    "method": ["multipliers", "enumeration", "rup"],
    "type": ["affine", "featurewise", "relu", "leaky-relu", "argmax", "threshold"],
    "ties": ["first", "last"],
}
MALFORMED_STRINGS = ["", "x", "1/0", "1/-2", "0.5", "1e1", "+1", " 1", "1\n", "1_0", "٣"]
MALFORMED_INDICES = ["-1", "00", "01", "9", "1" * 5000, "", "0 ", "0\n", "٠", 0]
MATRIX_KEYS = ("x", "A", "A_ub", "A_eq", "weights")
OPTIONAL_KEYS = ("columns", "examples")


def iterate_json_paths(value, path=()):
    yield path, value
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from iterate_json_paths(value[key], (*path, key))


def replace_at_path(value, path, replacement):
    if not path:
        return replacement
    copy = value.copy()
    copy[path[0]] = replace_at_path(value[path[0]], path[1:], replacement)
    return copy


def get_role(certificate, path, value):
    """Return what the format expects at `path` of a well-formed certificate."""
    keys = set(path)
    if isinstance(value, dict):
        return "sparse row" if all(map(str.isdigit, value)) else "object"
    if isinstance(value, list | bool):
        return type(value).__name__
    if path[-3:-2] == ("bounds",):
        return "bound"
    if path[-1] in CHOICES:
        return "choice"
    if keys & {"tables", "columns"}:
        return "table" if "tables" in keys else "column name"
    if "classes" in keys or ("y" in keys and certificate["context"]["family"] == "multiclass"):
        return "class"
    if keys & {"task", "tasks", "clauses"} and not keys & {"weights", "bias", "threshold"}:
        return "signed integer"
    is_local_weight_bit = path[1:2] == ("weights",) and len(path) == 5
    if is_local_weight_bit or keys & {"n", "n_bits", "y", "supports", "errors", "examples"}:
        return "unsigned integer"
    return "number"


def mutate_value(role, path, value):
    """Yield other values of the same type, with which the claim may or may not still hold."""
    match role:
        case "bool":
            yield not value
        case "list":
            yield from ([], value[::-1], [*value, 0])
            for i in range(len(value)):
                yield value[:i] + value[i + 1 :]
                yield value[: i + 1] + value[i:]
                yield [*value[:i], value[i - 1], *value[i + 1 :]]
        case "sparse row":
            yield from ({}, {key: str(-Fraction(entry)) for key, entry in value.items()})
            yield from (value | {str(index): entry} for index in range(6) for entry in (1, -1))
            for key in value:
                rest = remove_key(value, key)
                yield from (rest, rest | {str(int(key) + 1): value[key]})
        case "choice":
            yield from CHOICES[path[-1]]
        case "table":
            yield from (value[:k] + "10"[int(value[k])] + value[k + 1 :] for k in range(len(value)))
        case "class":
            yield from (0, 1, "1", "cat")
        case "unsigned integer" | "signed integer":
            yield from (value - 1, value + 1, -value)
        case "number" | "bound" if value is not None:
            number, epsilon = Fraction(value), Fraction(1, 10**30)
            neighbors = {0, -number, number + 1, number - 1, number + epsilon, number - epsilon}
            yield from map(str, sorted(neighbors - {number}))
    if role == "bound":
        yield from (None, 0, 5, -5)


def list_malformed_values(role, path, value):
    """Yield values that the format does not allow at `path`."""
    yield from (0.5, float("nan"), {"x": 1}, [[[[None]]]])
    if role not in ("class", "column name"):
        yield from MALFORMED_STRINGS
    if role != "bound":
        yield None
    yield from [int(value)] if role == "bool" else (True, False)
    if type(value) is int:
        yield from (float(value), [value])
    match role:
        case "unsigned integer":
            yield from (str(value), -1, 10**18)
        case "signed integer":
            yield from (str(value), -(10**18), 10**18)
        case "column name":
            yield 0
        case "list":
            yield from (0, "1")
        case "table":
            yield from (value * 2, value + "0", value[1:], "2" + value[1:], value[:-1] + "2", list(value), int(value))
        case "sparse row":
            yield from (0, "1")
            yield from (value | {key: 0} for key in MALFORMED_INDICES)
        case "object":
            yield from (0, "1", value | {"comment": "trust me"})
            yield from (remove_key(value, key) for key in value if key not in OPTIONAL_KEYS)


def remove_key(value, key):
    return {other: entry for other, entry in value.items() if other != key}


def generate_mutants(certificate, mutation):
    for path, value in iterate_json_paths(certificate):
        for replacement in mutation(get_role(certificate, path, value), path, value):
            yield replace_at_path(certificate, path, replacement)


def convert_row_encoding(certificate, row_type):
    """Return the certificate with every row as a `list` or a `dict`, and every number as an unreduced fraction."""
    context = certificate["context"]
    width = context.get("n", len(context.get("c", [])))
    height = sum(len(context.get(name, [])) for name in ("y", "b", "b_ub", "b_eq")) + ("query" in certificate)
    for path, value in list(iterate_json_paths(certificate)):
        if value is not None and get_role(certificate, path, value) in ("number", "bound"):
            numerator, denominator = Fraction(value).as_integer_ratio()
            certificate = replace_at_path(certificate, path, f"{3 * numerator}/{3 * denominator}")
    for path, row in list(iterate_json_paths(certificate)):
        if path[-1:] == ("multipliers",) or path in [("cases", 0), ("cases", 1)]:
            length = height
        elif len(path) == 3 and path[0] in ("context", "query") and path[1] in MATRIX_KEYS:
            length = width
        elif len(path) == 5 and path[1] == "layers" and path[3] in MATRIX_KEYS:
            length = len(row)
        else:
            continue
        keys = [str(index) for index in range(length)]
        entries = [row.get(key, 0) for key in keys] if isinstance(row, dict) else row
        pairs = list(zip(keys, entries, strict=True))
        certificate = replace_at_path(certificate, path, entries if row_type is list else dict(reversed(pairs)))
    return certificate
