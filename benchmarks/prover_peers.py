"""sympy, z3 and cvc5 as provers. Each function returns True (proved), False (refuted) or None.

The solvers get every function that SMT-LIB or their own extensions can express, and no lemmas.
"""

from functools import reduce
from typing import Any

import sympy

RELATIONS = {"==": "=", "!=": "distinct"}


class UntranslatableError(Exception):
    pass


class SmtLibWriter:
    """Writes "the assumptions hold and the claim does not". Only cvc5 has exp, and through it log and real powers."""

    def __init__(self, has_exp: bool) -> None:
        self.has_exp = has_exp
        self.commands: list[str] = []
        self.names: dict[Any, str] = {}

    def write_script(self, claim: Any, assumptions: list[Any]) -> str:
        assertions = [f"(assert {self.write(formula)})" for formula in assumptions]
        assertions.append(f"(assert (not {self.write(claim)}))")
        return "\n".join([*self.commands, *assertions])

    def define(self, key: Any, sort: str, constraint: str = "true") -> str:
        """Declare a constant for `key`. In `constraint`, @ stands for the constant."""
        if key not in self.names:
            name = f"c{len(self.names)}"
            self.names[key] = f"(to_real {name})" if sort == "Int" else name
            self.commands.append(f"(declare-const {name} {sort})(assert {constraint.replace('@', self.names[key])})")
        return self.names[key]

    def write(self, node: Any) -> str:
        if node is sympy.true or node is sympy.false:
            return str(node).lower()
        if node.is_Rational:
            return f"(/ {node.p}.0 {node.q}.0)" if node >= 0 else f"(- {self.write(-node)})"
        if node.is_Symbol:
            return self.define(node, "Int" if node.is_integer else "Real")
        if node.is_Pow:
            return self.write_power(*node.args)
        if self.has_exp and (node is sympy.E or node is sympy.pi):
            return "(exp 1.0)" if node is sympy.E else "real.pi"
        if isinstance(node, sympy.Sum):
            raise UntranslatableError
        operands = [self.write(operand) for operand in node.args]
        match type(node).__name__, *operands:
            case _ if node.is_Relational:
                return f"({RELATIONS.get(node.rel_op, node.rel_op)} {' '.join(operands)})"
            case ("Add" | "Mul") as name, *_:
                return f"({'+' if name == 'Add' else '*'} {' '.join(operands)})"
            case ("Min" | "Max") as name, *_:
                return reduce(lambda a, b: f"(ite ({'<' if name == 'Min' else '>'} {a} {b}) {a} {b})", operands)
            case "Abs", u:
                return f"(ite (< {u} 0.0) (- {u}) {u})"
            case "floor", u:
                return self.define(node, "Int", f"(and (<= @ {u}) (< {u} (+ @ 1.0)))")
            case "ceiling", u:
                return self.define(node, "Int", f"(and (>= @ {u}) (> {u} (- @ 1.0)))")
            case "exp", u if self.has_exp:
                return f"(exp {u})"
            case "log", u if self.has_exp:
                return self.define(node, "Real", f"(= (exp @) {u})")
        raise UntranslatableError

    def write_power(self, base: Any, exponent: Any) -> str:
        if not exponent.is_Rational:
            return self.write(
                sympy.exp(sympy.Mul(exponent, sympy.log(base, evaluate=False), evaluate=False), evaluate=False)
            )
        root = self.write(base)
        if exponent.q > 1:
            root = self.define((base, exponent.q), "Real", f"(and (>= @ 0.0) (= (*{' @' * exponent.q}) {root}))")
        product = f"(* 1.0{f' {root}' * abs(exponent.p)})"
        return product if exponent > 0 else f"(/ 1.0 {product})"


def decide_with_z3(claim: Any, assumptions: list[Any]) -> bool | None:
    import z3

    solver = z3.Solver()
    try:
        solver.from_string(SmtLibWriter(has_exp=False).write_script(claim, assumptions))
    except UntranslatableError:
        return None
    return {"unsat": True, "sat": False}.get(str(solver.check()))


def decide_with_cvc5(claim: Any, assumptions: list[Any]) -> bool | None:
    import cvc5

    try:
        script = SmtLibWriter(has_exp=True).write_script(claim, assumptions)
    except UntranslatableError:
        return None
    solver = cvc5.Solver(cvc5.TermManager())
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, f"(set-logic ALL){script}", "claim")
    while not (command := parser.nextCommand()).isNull():
        command.invoke(solver, parser.getSymbolManager())
    result = solver.checkSat()
    return True if result.isUnsat() else False if result.isSat() else None


def decide_with_sympy(claim: Any, assumptions: list[Any]) -> bool | None:
    """Simplify the difference of the sides, with the sign assumptions moved into the symbols."""
    for assumption in assumptions:
        symbol = assumption.lhs
        if symbol.is_Symbol and assumption.rel_op in (">", ">=") and assumption.rhs.is_nonnegative:
            sign = "positive" if assumption.rel_op == ">" or assumption.rhs.is_positive else "nonnegative"
            claim = claim.subs(symbol, sympy.Dummy(integer=symbol.is_integer, **{sign: True}))
    if claim.is_Relational:
        claim = claim.func(sympy.simplify((claim.lhs - claim.rhs).doit()), 0)
    return bool(claim) if claim in (sympy.true, sympy.false) else None
