"""Look values up in a small table by selection, as `mu[group]` does, with no scatter.

The gradient of an ordinary look-up is a scatter, which keeps XLA from making one kernel of the
sampler's loop, and so makes a small model several times slower.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax.lax import GatherScatterMode

# Selection visits the whole table for each value that is looked up.
_MAX_VISITS = 1024


def applies_to(equation: Any) -> bool:
    if equation.primitive.name != "gather":
        return False
    table, found = equation.invars[0].aval, equation.outvars[0].aval
    return (
        equation.params["mode"] is GatherScatterMode.PROMISE_IN_BOUNDS
        and jnp.issubdtype(table.dtype, jnp.floating)
        and 0 < math.prod(table.shape) * math.prod(found.shape) <= _MAX_VISITS
    )


def by_selection(equation: Any) -> Any:
    """Return a trace that computes what the equation does."""

    def select(table: Any, indices: Any) -> Any:
        places = jnp.arange(table.size)
        wanted = equation.primitive.bind(places.reshape(table.shape), indices, **equation.params)
        return jnp.where(wanted[..., jnp.newaxis] == places, table.ravel(), 0).sum(-1)

    shapes = [jax.ShapeDtypeStruct(atom.aval.shape, atom.aval.dtype) for atom in equation.invars]
    return jax.make_jaxpr(select)(*shapes)
