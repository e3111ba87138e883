"""What is known under one list of hypotheses: ranges, sample points, and quick proofs of side conditions."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from math import ceil, floor

from ctxverify.prover.budget import WorkLimitError
from ctxverify.prover.numerics.evaluation import Point
from ctxverify.prover.numerics.intervals import NONNEGATIVE, POSITIVE, Box, Interval, is_finite
from ctxverify.prover.numerics.sampling import Sampler
from ctxverify.prover.smt.instantiation import Definedness, Effort, instantiate_laws, instantiate_universals
from ctxverify.prover.smt.solver import SmtResult, SmtSolver
from ctxverify.prover.symbolic.domains import build_domain_condition, build_range_condition, collect_domain_facts
from ctxverify.prover.symbolic.formulas import FALSE, TRUE, compare, conjoin, get_conjuncts, negate
from ctxverify.prover.symbolic.functions import open_binder
from ctxverify.prover.symbolic.polynomials import factorize, is_identically_zero, split_by_exponent
from ctxverify.prover.symbolic.terms import DISCRETE_KINDS, ONE, ZERO, Atom, Formula, Term, iterate_atoms

_SAMPLE_COUNT = 16
_MAX_SAMPLED_TERMS = 24
SIDE_CONDITION_RESOURCES = 40_000
_PROPAGATION_ROUNDS = 3


class Session:
    """The caches and the z3 worker of one call to the prover."""

    def __init__(self) -> None:
        self.solver = SmtSolver()
        self._contexts: dict[tuple[Formula, ...], Context] = {}

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.solver.close()

    def get_context(self, hypotheses: Iterable[Formula]) -> Context:
        key = get_conjuncts(conjoin(hypotheses))
        if key not in self._contexts:
            self._contexts[key] = Context(self, key)
        return self._contexts[key]


class Context:
    """A list of hypotheses. "Implies" means that the formula is not false where they are all true."""

    def __init__(self, session: Session, hypotheses: tuple[Formula, ...]) -> None:
        self.session = session
        self.hypotheses = hypotheses
        self.variables: frozenset[Atom] = frozenset().union(*(hypothesis.variables for hypothesis in hypotheses))
        self._samples: dict[frozenset[Atom], tuple[list[Point], Iterator[Point]]] = {}
        self._violations: dict[tuple[object, ...], SmtResult] = {}
        self._implied: dict[Formula, bool] = {TRUE: True, FALSE: False} | dict.fromkeys(hypotheses, True)

    def extend(self, *hypotheses: Formula) -> Context:
        return self.session.get_context([*self.hypotheses, *hypotheses])

    def enter_range(self, index: Atom, lower: Term, upper: Term) -> Context:
        """Return the context for the body of a sum. Hypotheses on sums are dropped, which bounds the recursion."""
        outer = [hypothesis for hypothesis in self.hypotheses if not hypothesis.binder_depth]
        return self.session.get_context([*outer, build_range_condition(index, lower, upper)])

    @cached_property
    def box(self) -> Box:
        """Ranges of the atoms, by propagation of the bounds in the hypotheses."""
        constraints = []
        for hypothesis in self.hypotheses:
            if hypothesis.is_relation and hypothesis.kind != "!=":
                target = {">=": NONNEGATIVE, ">": POSITIVE, "==": Interval(0, 0)}[hypothesis.kind]
                for atom in hypothesis.term.args:
                    if (powers := split_by_exponent(hypothesis.term, atom)).keys() <= {0, 1}:
                        constraints.append((atom, powers[1], powers.get(0, ZERO), target))
        ranges: dict[Atom, Interval] = {}
        for _ in range(_PROPAGATION_ROUNDS):
            box, previous = Box(ranges := dict(ranges)), dict(ranges)
            for atom, slope, offset, target in constraints:
                divisor = box.enclose(slope)
                if divisor.is_positive or divisor.is_negative:
                    interval = (target + -box.enclose(offset)) * divisor**-1 & ranges.get(atom, Interval())
                    ranges[atom] = _round_inward(interval) if atom.is_integer else interval
            if ranges == previous:
                break
        return Box(ranges)

    @cached_property
    def has_empty_range(self) -> bool:
        """True if the bounds on some atom contradict each other."""
        return any(self.box.enclose_atom(atom).is_empty for atom in self.box.ranges)

    def iterate_samples(self, variables: frozenset[Atom]) -> Iterator[Point]:
        """Yield points at which the hypotheses are true, which also assign `variables`. There may be none."""
        variables |= self.variables
        if variables not in self._samples:
            sampler = Sampler(self.hypotheses, variables, self.box, max_terms=_MAX_SAMPLED_TERMS)
            has_sequences = any(a.kind == "application" for a in iterate_atoms(*self.hypotheses, enter_binders=True))
            self._samples[variables] = [], sampler.generate_points(0 if has_sequences else 3 * _SAMPLE_COUNT)
        drawn, source = self._samples[variables]
        for position in range(_SAMPLE_COUNT):
            if position == len(drawn):
                if (point := next(source, None)) is None:
                    return
                drawn.append(point)
            yield drawn[position]

    def is_falsified(self, formula: Formula) -> bool:
        """Return whether a sample point shows that `formula` is not implied."""
        return any(point.decide(formula) is False for point in self.iterate_samples(formula.variables))

    def implies(self, formula: Formula) -> bool:
        """Try to prove a side condition with a small budget. False means only that no proof was found."""
        if formula not in self._implied:
            self._implied[formula] = False
            if formula.kind == "and":
                self._implied[formula] = all(map(self.implies, formula.args))
            else:
                self._implied[formula] = self.implies_by_intervals(formula) or (
                    not self.is_falsified(formula)
                    and (self._implies_by_factors(formula) or self._implies_by_smt(formula))
                )
        return self._implied[formula]

    def implies_defined(self, *nodes: Term | Formula) -> bool:
        return all(self.implies(build_domain_condition(node, *self.hypotheses)) for node in nodes)

    def implies_by_intervals(self, formula: Formula) -> bool:
        """Try interval arithmetic on `formula`, and on its difference from a multiple of one hypothesis."""
        if formula in self.hypotheses or self.has_empty_range or self.box.implies(formula):
            return True
        if formula.kind == "!=":
            return any(self.implies_by_intervals(compare(formula.term, operator)) for operator in "><")
        for hypothesis in self.hypotheses if formula.is_inequality else ():
            if hypothesis.is_inequality:
                known = hypothesis.term.coefficients
                ratios = {Fraction(c) / known[m] for m, c in formula.term.coefficients.items() if m and m in known}
                operator = ">=" if hypothesis.kind == ">" else formula.kind
                differences = (formula.term - hypothesis.term * ratio for ratio in sorted(ratios) if ratio > 0)
                if any(self.box.implies(compare(difference, operator)) for difference in differences):
                    return True
        return False

    def get_sign(self, term: Term, is_strict: bool = True) -> int | None:
        """Return 1 or -1 if `term` provably has that sign, else None. Unless `is_strict`, the term may also be 0."""
        operator = ">" if is_strict else ">="
        candidates = {1: compare(term, operator), -1: compare(-term, operator)}
        for prove in (self.box.implies, self.implies):
            for sign, formula in candidates.items():
                if prove(formula):
                    return sign
        return None

    def get_interval_sign(self, term: Term) -> int | None:
        """As `get_sign` without `is_strict`, by interval arithmetic alone."""
        return next((sign for sign in (1, -1) if self.implies_by_intervals(compare(term * sign, ">="))), None)

    def find_violation(
        self, formula: Formula, effort: Effort, resources: int, lemmas: Sequence[Formula] = ()
    ) -> SmtResult:
        """Ask z3 for a point at which `formula` is false. "unsat" proves it. `lemmas` must be true at such points."""
        key = formula, effort, resources, tuple(lemmas)
        if key not in self._violations:
            self._violations[key] = self._call_solver(formula, effort, resources, lemmas)
        return self._violations[key]

    def _call_solver(self, formula: Formula, effort: Effort, resources: int, lemmas: Sequence[Formula]) -> SmtResult:
        formulas = instantiate_universals([*self.hypotheses, *get_conjuncts(negate(formula))])
        formulas += [*collect_domain_facts(*formulas), *self._derive_sum_facts(formulas)]
        try:
            return self.session.solver.check(
                [*formulas, *instantiate_laws(formulas, self.box, effort), *lemmas], resources
            )
        except WorkLimitError:
            return SmtResult("unknown")

    def _implies_by_factors(self, formula: Formula) -> bool:
        if not formula.is_relation:
            return False
        factorization = factorize(formula.term)
        if not factorization.coefficient or formula.kind == "==":
            return not factorization.coefficient and formula.kind in ("==", ">=")
        if [factor.size for factor in factorization.factors] == [formula.term.size]:
            return False
        sign = 1 if factorization.coefficient > 0 else -1
        for factor, exponent in factorization.factors.items():
            must_be_nonzero = exponent > 0 and formula.kind != ">="
            if exponent % 2 != 1 or formula.kind == "!=":
                if must_be_nonzero and not self.implies(compare(factor, "!=")):
                    return False
            elif (factor_sign := self.get_sign(factor, must_be_nonzero)) is None:
                return False
            else:
                sign *= factor_sign
        return sign > 0 or formula.kind == "!="

    def _implies_by_smt(self, formula: Formula) -> bool:
        relevant = self.session.get_context(self._select_relevant_hypotheses(formula))
        if relevant is not self:
            return relevant.implies(formula)
        is_transcendental = any(atom.kind in ("exp", "log") and atom.variables for atom in iterate_atoms(formula))
        for effort in [Effort.SIGNS] + [Effort.TANGENTS] * is_transcendental:
            if (status := self.find_violation(formula, effort, SIDE_CONDITION_RESOURCES).status) != "sat":
                return status == "unsat"
        return False

    def _select_relevant_hypotheses(self, formula: Formula) -> list[Formula]:
        """Drop the hypotheses about sums and factorials that `formula` does not mention, which only slow z3 down."""
        if any(atom.kind in DISCRETE_KINDS for atom in iterate_atoms(formula)):
            return list(self.hypotheses)
        return [h for h in self.hypotheses if not any(atom.kind in DISCRETE_KINDS for atom in iterate_atoms(h))]

    def _derive_sum_facts(self, formulas: list[Formula]) -> list[Formula]:
        """Return the signs of sums and products that follow termwise, and the Cauchy-Schwarz inequality."""
        atoms = [atom for atom in iterate_atoms(*formulas) if atom.kind in ("sum", "product")]
        if not atoms:
            return []
        definedness = Definedness(formulas)
        facts = []
        groups: dict[tuple[Term, Term], list[tuple[Term, Term, list[Atom]]]] = {}
        for atom in atoms:
            index, body, lower, upper = open_binder(atom, *formulas, *self.hypotheses)
            sign = self.enter_range(index, lower, upper).get_sign(body, is_strict=False)
            if sign == 1 or (sign and atom.kind == "sum"):
                facts.append(definedness.guard_law(compare(atom.term * sign, ">="), atom))
            if atom.kind == "sum" and not body.binder_depth:
                group = groups.setdefault((lower, upper), [(ONE, upper - lower + 1, [])])
                group.append((atom.args[1], atom.term, [atom]))
        for group in groups.values():
            squares = [member for member in group if _is_square(member[0])]
            for left, right in combinations(squares, 2):
                for body, total, members in group:
                    if is_identically_zero(body**2 - left[0] * right[0]):
                        inequality = compare(total**2, "<=", left[1] * right[1])
                        facts.append(definedness.guard_law(inequality, *members, *left[2], *right[2]))
        return facts


def _is_square(term: Term) -> bool:
    factorization = factorize(term)
    return factorization.coefficient > 0 and all(exponent % 2 == 0 for exponent in factorization.factors.values())


def _round_inward(interval: Interval) -> Interval:
    lower, upper = interval.lower, interval.upper
    if is_finite(lower):
        lower = floor(lower) + 1 if interval.is_lower_open else ceil(lower)
    if is_finite(upper):
        upper = ceil(upper) - 1 if interval.is_upper_open else floor(upper)
    return Interval(lower, upper)
