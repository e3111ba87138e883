"""Decides one `Problem`: definedness, consistency of the assumptions, counterexamples, and the proof search."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from flint import fmpq

from ctxverify.prover.budget import WorkLimitError
from ctxverify.prover.context import Session
from ctxverify.prover.counterexamples import Stage, create_point
from ctxverify.prover.goals import Derivation, Goal, Step
from ctxverify.prover.numerics.evaluation import to_fraction
from ctxverify.prover.problem import Problem
from ctxverify.prover.results import ProofResult, format_expression, format_point
from ctxverify.prover.search import Search
from ctxverify.prover.sequences import build_extension_goals
from ctxverify.prover.symbolic.formulas import FALSE, conjoin, negate
from ctxverify.prover.symbolic.terms import Formula
from ctxverify.prover.translation import Obligation
from ctxverify.prover.witnesses import Witness, find_witnesses, has_irrational_solution

# The counterexample search and the proof search alternate. Each stage of the first is paired with these work units.
_PROOF_WORK_BY_STAGE = {
    Stage.SAMPLES: 2_000,
    Stage.MODEL: 30_000,
    Stage.OPTIMIZATION: 150_000,
    Stage.EXHAUSTIVE: math.inf,
}
_DEFINEDNESS_WORK = 600_000
_SIDE_GOAL_WORK = 60_000


class NoVerdictError(Exception):
    """The claim is undecided, for the reason in the message."""

    def __init__(self, reason: str, undefined_at: dict[Any, Fraction] | None = None) -> None:
        super().__init__(reason)
        self.undefined_at = undefined_at


class Decision:
    """The state of one call. `activity` says what it was doing, for the report of a timeout."""

    def __init__(self, problem: Problem, template: ProofResult, session: Session) -> None:
        self._problem = problem
        self._template = template
        self._session = session
        self._goal = Goal.create(problem.hypotheses, problem.claim)
        self.activity = "checking the assumptions"

    def decide(self, first_steps: Sequence[Step] | None = None) -> ProofResult:
        """Return a proved or refuted result, or raise `NoVerdictError`. `first_steps` restrict how a proof starts."""
        problem = self._problem
        hypotheses = list(problem.translator.declarations)
        for premise in problem.premises:
            self._prove_definedness(hypotheses, premise.obligations, "an assumption")
            hypotheses.append(premise.formula)
        self._check_consistency()
        if (refutation := self._refute(Stage.SAMPLES)) is not None:
            return refutation

        self.activity = "proving that the claim is defined"
        try:
            definedness = self._prove_definedness(hypotheses, problem.obligations, "the claim")
        except NoVerdictError as error:
            if error.undefined_at is None and (refutation := self._refute(Stage.OPTIMIZATION)) is not None:
                return refutation
            raise

        self.activity = "searching for a proof or a counterexample"
        search = Search(self._session, self._goal, first_steps)
        for stage, max_work in _PROOF_WORK_BY_STAGE.items():
            if stage is not Stage.SAMPLES and (refutation := self._refute(stage)) is not None:
                return refutation
            if derivation := search.run(max_work):
                if definedness:
                    rule = "the following, where all terms are defined"
                    derivation = Derivation.from_goal(self._goal, rule, [derivation, *definedness])
                return replace(self._template, status="proved", derivation=derivation)
        raise NoVerdictError("no rule gave a proof, and no rational counterexample was found")

    def _prove_definedness(
        self, hypotheses: Sequence[Formula], obligations: list[Obligation], subject: str
    ) -> list[Derivation]:
        sources = {obligation.condition: obligation.source for obligation in obligations}
        return [
            self._prove_obligation(Goal.create(hypotheses, condition), format_expression(source), subject)
            for condition, source in sources.items()
        ]

    def _prove_obligation(self, goal: Goal, source: str, subject: str) -> Derivation:
        search = Search(self._session, goal)
        for stage, max_work in _PROOF_WORK_BY_STAGE.items():
            if derivation := search.run(min(max_work, _DEFINEDNESS_WORK)):
                return replace(derivation, claim=f"{source} is defined: {derivation.claim}")
            if witness := next(find_witnesses(self._problem, self._session, goal, stage), None):
                point = self._problem.convert_assignment(witness.rational_values)
                location = f" at {format_point(point)}" if point else ""
                raise NoVerdictError(f"{subject} is undefined{location}, because of {source}", point)
        raise NoVerdictError(f"could not prove that {source} in {subject} is defined under the assumptions")

    def _check_consistency(self) -> None:
        """Raise `NoVerdictError` unless some point is shown to satisfy the hypotheses."""
        goal = self._goal.conclude(FALSE)
        search = Search(self._session, goal)
        for stage, max_work in _PROOF_WORK_BY_STAGE.items():
            if next(find_witnesses(self._problem, self._session, goal, stage, simplify=False), None):
                return
            is_contradictory = search.run(min(max_work, _SIDE_GOAL_WORK)) is not None
            if stage is Stage.MODEL and not is_contradictory:
                if has_irrational_solution(self._problem, self._session.get_context(goal.hypotheses)):
                    return
                is_contradictory = self._refute_some_hypothesis()
            if is_contradictory:
                raise NoVerdictError("the assumptions are contradictory")
        raise NoVerdictError("found no point that satisfies the assumptions, so they may be contradictory")

    def _refute_some_hypothesis(self) -> bool:
        """Try to prove the negation of one of the two largest hypotheses from the others."""
        hypotheses = self._goal.hypotheses
        largest = sorted((h for h in hypotheses if h.is_relation), key=lambda formula: -formula.size)[:2]
        goals = (Goal.create((h for h in hypotheses if h is not target), negate(target)) for target in largest)
        return any(map(self._prove_side_goal, goals))

    def _prove_side_goal(self, goal: Goal) -> bool:
        return Search(self._session, goal).run(_SIDE_GOAL_WORK) is not None

    def _refute(self, stage: Stage) -> ProofResult | None:
        for witness in find_witnesses(self._problem, self._session, self._goal, stage):
            with suppress(WorkLimitError):  # a value at this point is too large to represent exactly
                if self._is_counterexample(witness):
                    point = self._problem.convert_assignment(witness.rational_values)
                    return replace(
                        self._template, status="refuted", counterexample=point, sides=self._evaluate_sides(witness)
                    )
        return None

    def _is_counterexample(self, witness: Witness) -> bool:
        """Check that the original claim is defined at the point, and that its entries extend to whole sequences."""
        goals = build_extension_goals(self._goal.hypotheses, witness.values)
        if goals is None:
            return False
        is_defined = conjoin(obligation.condition for obligation in self._problem.obligations)
        if not create_point(witness.rational_values).decide(is_defined):
            goals.append(Goal.create([], witness.substitute(is_defined)))
        return all(map(self._prove_side_goal, goals))

    def _evaluate_sides(self, witness: Witness) -> tuple[Any, Any] | None:
        values = [value for side in self._problem.sides if (value := witness.evaluate(side)) is not None]
        if len(values) != 2:
            return None
        left, right = (to_fraction(value) if isinstance(value, fmpq) else value for value in values)
        return left, right
