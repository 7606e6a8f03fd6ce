"""Split a traced function into a fixed set-up and programs that hold none of its numbers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import numpy as np

from bayescourse.compiling import core, powers, small_tables
from bayescourse.compiling.compiler import compiled
from bayescourse.compiling.fingerprint import fingerprint

type Atom = core.Var | core.Literal


@dataclass(frozen=True)
class Program:
    """A pure function of some constants and one argument, which returns a list of arrays."""

    jaxpr: Any

    @cached_property
    def key(self) -> str | None:
        return fingerprint(self.jaxpr)

    def __call__(self, constants: Sequence[Any], *arguments: Any) -> list[jax.Array]:
        return core.jaxpr_as_fun(core.ClosedJaxpr(self.jaxpr, []))(*constants, *arguments)


class Stage:
    """The trace of ``function(argument)`` as one flat list of equations."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        traced, shapes = jax.make_jaxpr(function, return_shape=True)(*arguments)
        self.equations: list[Any] = []
        self._numbers: dict[core.Var, Any] = {}
        self._arguments = list(traced.jaxpr.invars)
        self._debug_info = traced.jaxpr.debug_info._replace(arg_names=None, result_paths=None)
        outputs = self._inline(traced, self._arguments, lift=True)
        self.outputs = jax.tree.unflatten(jax.tree.structure(shapes), outputs)
        self._varying = set(self._arguments)
        for equation in self.equations:
            if equation.effects or any(map(self.varies, equation.invars)):
                self._varying.update(equation.outvars)

    def varies(self, atom: Atom) -> bool:
        """Whether a value depends on the argument."""
        return isinstance(atom, core.Var) and atom in self._varying

    def program(self, outputs: Sequence[Atom]) -> tuple[Program, list[core.Var]]:
        """Return the part of `outputs` that varies, and the fixed values that it reads."""
        # A broadcast is free inside the loop, and would be a large array outside it.
        kept = self._needed(
            outputs,
            lambda eqn: eqn.primitive.name == "broadcast_in_dim" or self.varies(eqn.outvars[0]),
        )
        constants = _free_variables(kept, outputs, self._arguments)
        return self._assemble([*constants, *self._arguments], kept, outputs), constants

    def evaluator(self, fixed: Any) -> Callable[[], Any]:
        """Return a function that computes a tree of values that do not vary."""
        outputs, structure = jax.tree.flatten(fixed)
        kept = self._needed(outputs, lambda eqn: True)
        inputs = _free_variables(kept, outputs, [])
        program = self._assemble(inputs, kept, outputs)
        numbers = [_as_argument(self._numbers[var], var) for var in inputs]
        pending = compiled("set-up", program.key, program, numbers)
        return lambda: jax.tree.unflatten(structure, pending.result()(numbers))

    def _inline(self, closed: Any, arguments: Sequence[Atom], lift: bool = False) -> list[Atom]:
        jaxpr = closed.jaxpr
        names: dict[core.Var, Atom] = dict(zip(jaxpr.invars, arguments, strict=True))
        for var, value in zip(jaxpr.constvars, closed.consts, strict=True):
            names[var] = self._lift(var.aval, value)

        def rename(atom: Atom) -> Atom:
            if isinstance(atom, core.Var):
                return names[atom]
            # Literals in nested functions are the library's own, and help the compiler.
            return self._lift(atom.aval, atom.val) if lift else atom

        for equation in jaxpr.eqns:
            inputs = [rename(atom) for atom in equation.invars]
            results: list[Atom]
            if equation.primitive is core.primitives.jit_p:
                results = self._inline(equation.params["jaxpr"], inputs)
            elif small_tables.applies_to(equation):
                results = self._inline(small_tables.by_selection(equation), inputs)
            elif powers.is_whole(equation):
                results = self._inline(powers.by_multiplying(equation), inputs[:1])
            else:
                results = [core.Var(var.aval) for var in equation.outvars]
                self.equations.append(equation.replace(invars=inputs, outvars=results))
            names.update(zip(equation.outvars, results, strict=True))
        return [rename(atom) for atom in jaxpr.outvars]

    def _lift(self, aval: Any, value: Any) -> core.Var:
        var = core.Var(aval)
        self._numbers[var] = value
        return var

    def _needed(self, outputs: Sequence[Atom], allowed: Callable[[Any], bool]) -> list[Any]:
        wanted = set(_variables(outputs))
        kept = []
        for equation in reversed(self.equations):
            if not wanted.isdisjoint(equation.outvars) and allowed(equation):
                kept.append(equation)
                wanted.update(_variables(equation.invars))
        return kept[::-1]

    def _assemble(self, inputs: list[core.Var], kept: list[Any], outputs: Any) -> Program:
        effects = frozenset().union(*(equation.effects for equation in kept))
        return Program(core.Jaxpr([], inputs, outputs, kept, effects, self._debug_info))


def _variables(atoms: Iterable[Atom]) -> list[core.Var]:
    return [atom for atom in atoms if isinstance(atom, core.Var)]


def _free_variables(equations: list[Any], outputs: Any, given: list[core.Var]) -> list[core.Var]:
    """List the variables that are read but never set, in order of first use."""
    defined = {*given, *(var for equation in equations for var in equation.outvars)}
    read = [*(atom for equation in equations for atom in equation.invars), *outputs]
    return [var for var in dict.fromkeys(_variables(read)) if var not in defined]


def _as_argument(value: Any, var: Any) -> Any:
    # A copy, because the caller may refill the same array for the next data set.
    return value if isinstance(value, jax.Array) else np.array(value, dtype=var.aval.dtype)
