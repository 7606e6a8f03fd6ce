"""Compute a whole power that is written as a decimal, such as `x ** 2.0`, by multiplying.

NumPyro's t density squares in that way. A general power costs as much as the rest of it.
"""

from typing import Any

import jax

from bayescourse.compiling import core


def is_whole(equation: Any) -> bool:
    if equation.primitive.name != "pow":
        return False
    exponent = equation.invars[1]
    return isinstance(exponent, core.Literal) and exponent.val in (2, 3, 4)


def by_multiplying(equation: Any) -> Any:
    """Return a trace that computes from the base alone what the equation does."""
    base, exponent = equation.invars
    shape = jax.ShapeDtypeStruct(base.aval.shape, base.aval.dtype)
    return jax.make_jaxpr(lambda x: x ** int(exponent.val))(shape)
