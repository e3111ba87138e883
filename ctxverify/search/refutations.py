"""Proofs that no task fits, in the two forms that the independent checker verifies."""

from dataclasses import dataclass
from threading import Thread

from pysat.solvers import Gluecard4

from ctxverify._util.deadline import check_deadline
from ctxverify.search.constraints import Constraint
from ctxverify.search.propagation import Propagator
from ctxverify.search.solver import add_constraints

_STAGE = "writing a refutation"
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Refutation:
    """A proof that no task fits the examples at the indices `core`.

    Attributes
    ----------
    core : list of int
        Sorted example indices. The set need not be minimal.
    clauses : list of list of int, or None
        DIMACS clauses, each of which follows from the examples and the earlier clauses by reverse unit propagation,
        and after which unit propagation reaches a conflict. None if the proof is an enumeration of all tasks.
    """

    core: list[int]
    clauses: list[list[int]] | None = None

    def rename_bits(self, new_bits: list[int]) -> Refutation:
        """Return the same proof with hidden bit j renamed to new_bits[j]."""
        if self.clauses is None:
            return self
        # Indexed by literal: a negative one counts from the end.
        new_literals = [0, *(bit + 1 for bit in new_bits), *(-bit - 1 for bit in reversed(new_bits))]
        return Refutation(self.core, [[new_literals[literal] for literal in clause] for clause in self.clauses])


def refute_examples(variable_count: int, examples: list[list[Constraint]], max_lemmas: int) -> Refutation | None:
    """Return a trimmed proof that `examples` are unsatisfiable, or None if it takes more than `max_lemmas` lemmas.

    MiniCard writes no proofs, so Gluecard repeats its search. That has native cardinality constraints too, and each
    clause that it learns follows from them by reverse unit propagation.
    """
    backend = Gluecard4(with_proof=True)
    for constraints in examples:
        check_deadline(_STAGE)
        add_constraints(backend, constraints)
    backend.conf_budget(max_lemmas)
    # Gluecard reads its budget only at restarts, which can be seconds apart. In a thread it delays no time limit.
    thread = Thread(target=backend.solve_limited, kwargs={"expect_interrupt": True}, daemon=True)
    thread.start()
    try:
        while thread.is_alive():
            check_deadline(_STAGE)
            thread.join(_POLL_SECONDS)
    finally:
        backend.interrupt()
    if backend.get_status():
        raise RuntimeError("the SAT solvers disagree on whether a task fits")
    if backend.get_status() is None:
        return None
    lines = (line.split() for line in backend.get_proof())
    lemmas = [list(map(int, words[:-1])) for words in lines if words[0] != "d"]
    return trim_proof(variable_count, examples, lemmas) if len(lemmas) <= max_lemmas else None


def trim_proof(variable_count: int, examples: list[list[Constraint]], lemmas: list[list[int]]) -> Refutation:
    """Reduce a SAT solver's proof to the examples and lemmas that it needs, by backward checking as in DRAT-trim.

    Parameters
    ----------
    variable_count : int
        The number of hidden bits.
    examples : list of list of Constraint
        The constraints of each example.
    lemmas : list of list of int
        The clauses that the solver learned, in order.

    Returns
    -------
    Refutation

    Raises
    ------
    RuntimeError
        If the lemmas are not a refutation, which would be a fault in the solver.
    """
    example_indices = [index for index, constraints in enumerate(examples) for _ in constraints]
    constraints = [constraint for constraints in examples for constraint in constraints]
    constraints += [Constraint(lemma, 1) for lemma in lemmas]
    propagator = Propagator(variable_count)
    trail_lengths = []
    for constraint in constraints:
        check_deadline(_STAGE)
        trail_lengths.append(len(propagator.trail))
        if (conflict := propagator.add_constraint(constraint)) is not None:
            break
    else:
        raise RuntimeError("the SAT solver's proof reaches no conflict")
    needed = propagator.explain_conflict(conflict)
    first_lemma = len(example_indices)
    for index in reversed(range(first_lemma, len(trail_lengths))):
        check_deadline(_STAGE)
        propagator.truncate_trail(trail_lengths[index])
        propagator.remove_last_constraint()
        if index in needed:
            if (reasons := propagator.explain_clause(constraints[index].literals)) is None:
                raise RuntimeError(f"lemma {index - first_lemma} of the SAT solver's proof does not follow")
            needed |= reasons
    core = sorted({example_indices[index] for index in needed if index < first_lemma})
    return Refutation(core, [constraints[index].literals for index in sorted(needed) if index >= first_lemma])
