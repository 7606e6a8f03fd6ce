"""Catch an index past the end of an array, which JAX would silently replace by the last one."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from bayescourse.compiling.staging import Stage
from bayescourse.errors import ModelError


def lookups(stage: Stage) -> tuple[list[Any], Callable[[list[Any]], None]]:
    """Return the model's fixed index arrays, and a function that checks their values."""
    gathers = [
        equation
        for equation in stage.equations
        if equation.primitive.name == "gather"
        and equation.params["mode"] is jax.lax.GatherScatterMode.PROMISE_IN_BOUNDS
        and not stage.varies(equation.invars[1])
    ]
    lengths = [
        np.take(gather.invars[0].aval.shape, gather.params["dimension_numbers"].start_index_map)
        for gather in gathers
    ]

    def check(values: list[Any]) -> None:
        for index, length in zip(map(np.asarray, values), lengths, strict=True):
            for at in np.argwhere((index < 0) | (index >= length))[:1]:
                size, found = length[at[-1]], index[tuple(at)]
                raise ModelError(
                    f"The model looks up position {found if found > 0 else found - size} in an "
                    f"array of {size} values. Python counts from 0, so the positions are 0 to "
                    f"{size - 1}: if your groups are numbered from 1, subtract 1."
                )

    return [gather.invars[1] for gather in gathers], check
