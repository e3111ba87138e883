"""The terminal output for a `Guarantee`."""

from fractions import Fraction

from ctxverify.bounds.assumptions import FIXED_FEATURES, MINIMAL_ERRORS
from ctxverify.bounds.selection import PAPER
from ctxverify.bounds.statements import Bound, Guarantee, format_bound, format_decimal
from ctxverify.cli.output import print_line, print_table, print_verdict


def print_guarantee(result: Guarantee, eps: str | None) -> None:
    """Print the verdict, a table of bounds, their assumptions and notes. `eps` is the error of a sample size."""
    _print_summary(result, eps)
    columns = {"the paper's": result.paper, "the tightest": result.tightest}
    bounds = {title: bound for title, bound in columns.items() if bound}
    assumptions = list(dict.fromkeys(text for bound in bounds.values() for text in bound.assumptions))
    # Users violate this assumption most often, so it gets its own paragraph in place of a number.
    if needs_fixed_features := FIXED_FEATURES in assumptions:
        assumptions.remove(FIXED_FEATURES)
    cells = [_format_cells(bound, result.delta, assumptions) for bound in bounds.values()]

    print_line()
    print_table(["", *bounds], zip(["bound", "says", "δ", "assumes"], *cells, strict=True))
    print_line()
    for number, text in enumerate(assumptions, 1):
        print_line(f"{number}. {text}")
    if notes := _list_notes(result):
        print_line("\n".join(["", *notes]))
    if needs_fixed_features:
        print_line(f"\nEvery bound except the hold-out bound also assumes this. {FIXED_FEATURES}")


def _print_summary(result: Guarantee, eps: str | None) -> None:
    bound, confidence = result.tightest, f"except with probability {format_decimal(result.delta)}"
    if bound.quantity == "examples":
        quantity = "excess error" if _is_agnostic(bound) else "error"
        print_verdict("bound", True, f"{bound.value:,} examples give {quantity} at most {eps}, {confidence}.")
    elif bound.vacuous:
        message = f"no bound puts the {bound.quantity} below 1. More examples, or held-out ones, may."
        print_verdict("vacuous", False, message)
    else:
        message = f"the {bound.quantity} on new examples is at most {format_decimal(bound.value)}, {confidence}."
        print_verdict("bound", True, message)
        if bound.value >= Fraction(1, 2):
            print_line("For two classes, that is no better than a coin toss.")


def _list_notes(result: Guarantee) -> list[str]:
    notes = []
    if (share_count := result.delta / result.tightest.delta) != 1:
        notes.append(f"δ is split evenly among the {share_count} bounds that could have applied.")
    for bound in result.candidates:
        if bound is not result.tightest:
            notes.append(f"Also tried: {bound.name}, {_format_statement(bound)}.")
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in result.withheld.items():
        names_by_reason.setdefault(reason, []).append(name)
    notes += [f"Not given: {', '.join(names)}, since {reason}." for reason, names in names_by_reason.items()]
    if result.paper and _is_agnostic(result.paper):
        notes.append("Excess error is the error minus that of the best task, which is at most η under label noise η.")
    if result.paper:
        notes.append("The paper is proofs/proofs.tex in the source of ctxverify.")
    return notes


def _format_cells(bound: Bound, total_delta: Fraction, assumptions: list[str]) -> list[str]:
    name = bound.name
    if name == PAPER:
        name = "m_UC" if _is_agnostic(bound) else "m_VC"
    share = format_decimal(total_delta)
    if bound.delta != total_delta:
        share += f" / {total_delta / bound.delta}"
    numbers = sorted(assumptions.index(text) + 1 for text in bound.assumptions if text in assumptions)
    return [name, _format_statement(bound), share, ", ".join(map(str, numbers))]


def _format_statement(bound: Bound) -> str:
    if bound.quantity == "examples":
        return f"{bound.value:,} examples"
    return f"{bound.quantity} ≤ {format_bound(bound.value)}"


def _is_agnostic(bound: Bound) -> bool:
    return MINIMAL_ERRORS in bound.assumptions
