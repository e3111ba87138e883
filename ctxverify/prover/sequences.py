"""Reduces formulas over sequences to formulas over finitely many entries, to search for counterexamples."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from itertools import product

from ctxverify.prover.context import Session
from ctxverify.prover.goals import Goal
from ctxverify.prover.smt.instantiation import instantiate_universals
from ctxverify.prover.symbolic.formulas import FALSE, compare, conjoin
from ctxverify.prover.symbolic.functions import build_conditional, create_variable, substitute
from ctxverify.prover.symbolic.polynomials import split_linear
from ctxverify.prover.symbolic.terms import ONE, Atom, Formula, Term, iterate_atoms, to_term

_MAX_INDEX = 64
_MIN_INDEX = -1


@dataclass(frozen=True)
class FiniteInstance:
    """A goal with fixed sizes and indices, in which a variable stands for each entry of a sequence."""

    goal: Goal
    fixed: dict[Atom, Fraction]
    entries: dict[Atom, Atom]  # variable -> application with constant arguments


def contains_sequences(*formulas: Formula) -> bool:
    has_universal = any(formula.kind == "forall" for formula in formulas)
    return has_universal or bool(_get_entries(*formulas))


def generate_finite_instances(goal: Goal, session: Session) -> Iterator[FiniteInstance]:
    """Yield instances for small values of the variables that occur in limits and indices."""
    operands = [term for atom in _get_entries(*goal.formulas) for term in atom.args]
    binders = [a for a in iterate_atoms(*goal.formulas, enter_binders=True) if a.kind in ("sum", "product")]
    operands += [limit for atom in binders for limit in atom.args[2:]]
    variables = [v for v in goal.variables if any(v in operand.variables for operand in operands)]
    box = session.get_context(goal.hypotheses).box
    starts = [int(lower) if 0 < (lower := box.enclose_atom(v).lower) <= _MAX_INDEX else 0 for v in variables]
    for offsets in sorted(product(range(5 if len(variables) <= 4 else 1), repeat=len(variables)), key=sum):
        fixed = {v: Fraction(start + offset) for v, start, offset in zip(variables, starts, offsets, strict=True)}
        instance = _ground_goal(goal.substitute({variable: to_term(value) for variable, value in fixed.items()}), fixed)
        if instance is not None:
            yield instance


def build_extension_goals(hypotheses: Sequence[Formula], values: Mapping[Atom, Term]) -> list[Goal] | None:
    """Return goals that show that finitely many entries extend to sequences that satisfy the universal hypotheses.

    A sequence that a recurrence defines extends by that recurrence. Each other one is extended by its last entry.
    Return None if the hypotheses do not have that form.
    """
    parameters = {atom: value for atom, value in values.items() if atom.kind == "variable"}
    universals = [substitute(h, parameters) for h in hypotheses if h.kind == "forall"]
    definitions = {universal: head for universal in universals if (head := _find_defined_entry(universal))}
    defined = {head.name: head for head in definitions.values()}
    if len(defined) < len(definitions) or not _is_well_founded(definitions, defined):
        return None
    goals = []
    for universal in universals:
        if universal not in definitions:
            entries = _get_entries(universal)
            if any(entry.name in defined for entry in entries) or universal.binder_depth:
                return None
            goals.append(Goal.create([], substitute(universal.args[0], {e: _look_up(e, values) for e in entries})))
    return goals


def _get_entries(*nodes: Formula | Term) -> list[Atom]:
    return [atom for atom in iterate_atoms(*nodes, enter_binders=True) if atom.kind == "application"]


def _ground_goal(goal: Goal, fixed: dict[Atom, Fraction]) -> FiniteInstance | None:
    ground = [hypothesis for hypothesis in goal.hypotheses if hypothesis.kind != "forall"]
    indices = [term.constant for entry in _get_entries(*ground, goal.conclusion) for term in entry.args]
    if FALSE in ground or any(index is None or abs(index) > _MAX_INDEX for index in indices):
        return None
    last = int(max((index for index in indices if index is not None), default=0))
    declarations = []
    for universal in goal.hypotheses:
        if universal.kind == "forall":
            body, *bound = universal.args
            if all(variable.is_integer for variable in bound):
                for values in product(map(to_term, range(_MIN_INDEX, last + 2)), repeat=len(bound)):
                    ground.append(substitute(body, dict(zip(bound, values, strict=True))))
            else:
                declarations.append(universal)
    # The conclusion is included only so that its entries are matched.
    ground += instantiate_universals([*ground, goal.conclusion, *declarations])[len(ground) + 1 :]
    entries = _get_entries(*ground, goal.conclusion)
    if any(term.constant is None for entry in entries for term in entry.args):
        return None
    variables = {
        create_variable(f"#entry{position}", entry.is_integer): entry for position, entry in enumerate(entries)
    }
    finite = Goal.create(ground, goal.conclusion).substitute({entry: v.term for v, entry in variables.items()})
    return FiniteInstance(finite, fixed, variables)


def _find_defined_entry(universal: Formula) -> Atom | None:
    """Return f(j + c) if `universal` says that f(j + c) equals some term for each integer j from a lower bound."""
    body, index, *others = universal.args
    equations = [case for case in (body.args if body.kind == "or" else [body]) if case.kind == "=="]
    if others or len(equations) != 1 or not index.is_integer or universal.binder_depth:
        return None
    guards = [case for case in (body.args if body.kind == "or" else []) if case is not equations[0]]
    entries = _get_entries(equations[0])
    offsets = {entry: (entry.args[0] - index.term).constant if len(entry.args) == 1 else None for entry in entries}
    has_lower_bound = any(g is compare(index.term, "<", start) for g in guards for start in range(_MIN_INDEX, 9))
    if not has_lower_bound or _get_entries(*guards) or any(o is None or o.denominator != 1 for o in offsets.values()):
        return None
    candidates = []
    for entry in entries:
        linear = split_linear(equations[0].term, entry)
        if linear and linear[0].constant and (not entry.is_integer or (linear[1] / linear[0]).is_integer):
            same_name = [offsets[other] or 0 for other in entries if other.name == entry.name]
            if (offsets[entry] or 0) == max(same_name) >= 0:
                candidates.append((len(same_name), offsets[entry] or 0, entry))
    return max(candidates, key=lambda candidate: candidate[:2])[2] if candidates else None


def _is_well_founded(definitions: dict[Formula, Atom], defined: dict[str, Atom]) -> bool:
    """Return whether each definition uses only entries from earlier steps, or from its own step without a cycle."""
    graph: dict[str, set[str]] = {name: set() for name in defined}
    for universal, head in definitions.items():
        for entry in _get_entries(universal):
            if entry is not head and entry.name in defined:
                lead = entry.args[0].constant_part - defined[entry.name].args[0].constant_part
                if lead > 0:
                    return False
                if lead == 0:
                    graph[head.name].add(entry.name)
    try:
        TopologicalSorter(graph).prepare()
    except CycleError:
        return False
    return True


def _look_up(entry: Atom, values: Mapping[Atom, Term]) -> Term:
    """Return the value of `entry` as a term, with the last known entry of its sequence as the default."""
    known = [atom for atom in values if atom.name == entry.name and len(atom.args) == len(entry.args) and atom.args]
    known.sort(key=lambda atom: [term.constant_part for term in atom.args])
    result = values[known[-1]] if known else ONE
    for atom in known:
        matches = conjoin(compare(u, "==", v) for u, v in zip(entry.args, atom.args, strict=True))
        result = build_conditional(matches, values[atom], result)
    return result
