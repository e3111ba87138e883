"""Goals, the steps that reduce them to subgoals, and proof trees."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

from ctxverify.prover.context import Context
from ctxverify.prover.symbolic.domains import collect_required_terms
from ctxverify.prover.symbolic.formulas import conjoin, get_conjuncts
from ctxverify.prover.symbolic.functions import substitute
from ctxverify.prover.symbolic.polynomials import Factorization
from ctxverify.prover.symbolic.printing import format_formula
from ctxverify.prover.symbolic.terms import Atom, Formula, Term, sort_nodes

_MAX_INDENTATION = 40


@dataclass(frozen=True)
class Goal:
    """Valid if the conclusion is false at no point where all the hypotheses are true."""

    hypotheses: tuple[Formula, ...]
    conclusion: Formula

    @classmethod
    def create(cls, hypotheses: Iterable[Formula], conclusion: Formula) -> Goal:
        return cls(tuple(sort_nodes(_drop_subsumed(get_conjuncts(conjoin(hypotheses))))), conclusion)

    @property
    def formulas(self) -> tuple[Formula, ...]:
        return *self.hypotheses, self.conclusion

    @property
    def variables(self) -> list[Atom]:
        return sort_nodes(frozenset().union(*(formula.variables for formula in self.formulas)))

    def get_required_atoms(self, include_hypotheses: bool = True) -> list[Atom]:
        """Return atoms that are defined at every counterexample, outermost first."""
        terms = collect_required_terms(self.conclusion, *(self.hypotheses if include_hypotheses else ()))
        return list(dict.fromkeys(atom for term in terms for atom in term.args))

    def assume(self, *hypotheses: Formula) -> Goal:
        return Goal.create([*self.hypotheses, *hypotheses], self.conclusion)

    def conclude(self, conclusion: Formula) -> Goal:
        return Goal(self.hypotheses, conclusion)

    def substitute(self, replacements: Mapping[Atom, Term]) -> Goal:
        *hypotheses, conclusion = (substitute(formula, replacements) for formula in self.formulas)
        return Goal.create(hypotheses, conclusion)


@dataclass(frozen=True)
class Step:
    """If all the subgoals are valid, so is the goal. `rule` has a {} for each of `operands`."""

    rule: str
    subgoals: tuple[Goal, ...] = ()
    operands: tuple[Term | Factorization, ...] = ()
    cost: float = 1.0  # the search tries cheaper steps first
    is_promising: bool = False  # if True, the search does not penalise subgoals that are larger than the goal
    prints_all_subgoals: bool = False  # if False, the derivation omits subgoals that reduce to True


type Tactic = Callable[[Goal, Context], Iterator[Step]]


@dataclass(frozen=True)
class Derivation:
    """A proof tree. `str` prints it, with each claim above its rule and its sub-claims.

    Attributes
    ----------
    claim : str
        What this node proves.
    assumptions : tuple of str
        The hypotheses under which it holds.
    rule : str
        Why the claim follows from the children.
    children : tuple of Derivation
    """

    claim: str
    assumptions: tuple[str, ...]
    rule: str
    children: tuple[Derivation, ...] = ()

    @classmethod
    def from_goal(cls, goal: Goal, rule: str, children: Iterable[Derivation]) -> Derivation:
        return cls(format_formula(goal.conclusion), tuple(map(format_formula, goal.hypotheses)), rule, tuple(children))

    def __str__(self) -> str:
        return "\n".join(self._format_lines(0, (), set()))

    def _format_lines(self, depth: int, inherited: tuple[str, ...], printed: set[int]) -> Iterator[str]:
        indentation = "  " * min(depth, _MAX_INDENTATION)
        added = [assumption for assumption in self.assumptions if assumption not in inherited]
        if not set(inherited) <= set(self.assumptions):
            suffix = f"  [given only {', '.join(self.assumptions)}]" if self.assumptions else "  [unconditionally]"
        else:
            suffix = f"  [given {'also ' * bool(inherited)}{', '.join(added)}]" if added else ""
        yield f"{indentation}{self.claim}{suffix}"
        if self.children and id(self) in printed:
            yield f"{indentation}  as proved above"
            return
        printed.add(id(self))
        yield f"{indentation}  by {self.rule}"
        for child in self.children:
            yield from child._format_lines(depth + 1, self.assumptions, printed)


def _drop_subsumed(hypotheses: Iterable[Formula]) -> list[Formula]:
    """Of the inequalities that bound the same term by a constant, keep only the strongest."""
    strongest: dict[object, tuple[tuple[Fraction, bool], Formula]] = {}
    for hypothesis in hypotheses:
        key: object = hypothesis
        slack = Fraction(0), False
        if hypothesis.is_inequality:
            bounded = hypothesis.term - hypothesis.term.constant_part
            key = bounded / bounded.content
            slack = hypothesis.term.constant_part / bounded.content, hypothesis.kind == ">="
        if key not in strongest or slack < strongest[key][0]:
            strongest[key] = slack, hypothesis
    return [hypothesis for _, hypothesis in strongest.values()]
